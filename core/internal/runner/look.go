package runner

import (
	"cmp"
	"context"

	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

// look takes a snapshot. It describes the tree too, since the rules may send it to review without another look.
func (t *tree) look(ctx context.Context, state loop.State, wanted loop.Snapshot) (event loop.Event, err error) {
	clear(t.unseen)
	var work parallel.Group
	afterEdits := state.Step == loop.StepVerify || state.Step == loop.StepSettle
	if state.Options.Mode == loop.Full && afterEdits {
		err = t.updateAndSearch(ctx, &work, watchFor(state, changes.CreatorIdle))
	} else if state.Options.Mode == loop.Full {
		err = t.update(ctx, watchFor(state, changes.CreatorIdle))
	} else if state.Options.Checkout == "" { // A revision never changes.
		t.view.Tree, err = t.repo.Snapshot(ctx)
	}
	base, now := state.ReviewBase(t.view.Base), t.view.Tree
	seen := loop.Seen{Base: t.view.Base, Tree: now, Head: t.view.Head, Summary: state.Changes}
	if len(t.view.Stray) > 0 {
		seen.Stray, t.view.Stray = changes.NameFiles(t.view.Stray), nil
	}
	if changed := now != state.Tree || base != state.BaseTree || state.Changes == ""; err != nil || !changed {
		return seen, cmp.Or(err, work.Wait())
	}
	if now != base {
		work.Go(func() (err error) {
			seen.Summary, err = t.repo.Summary(ctx, base, now)
			return err
		})
	}
	if now != base && afterEdits && (state.Step == loop.StepVerify || now != state.Tree) {
		t.saveReviewDiffs(ctx, &work, state, base)
	}
	if wanted.Since != "" {
		work.Go(func() error {
			// The names only explain a message, and a power cut may have spoilt the earlier snapshot.
			seen.Differing, _ = t.repo.Files(ctx, wanted.Since, now)
			return nil
		})
	}
	err = work.Wait()
	return seen, err
}

// updateAndSearch is update, and has work find what the new tree's diff will not show. The snapshot and the search
// for ignored files each walk the whole tree, so they run side by side.
func (t *tree) updateAndSearch(ctx context.Context, work *parallel.Group, watch changes.Watch) error {
	var ignored []string
	var listing parallel.Group
	listing.Go(func() (err error) {
		ignored, err = t.repo.IgnoredPaths(ctx)
		return err
	})
	if err := cmp.Or(t.update(ctx, watch), listing.Wait()); err != nil {
		return err
	}
	now := t.view.Tree
	work.Go(func() error {
		unseen, err := t.repo.UnseenAmong(ctx, now, ignored)
		if err == nil {
			t.unseen[now] = unseen
		}
		return err
	})
	return nil
}

// saveReviewDiffs has work write the diffs that the next reviews will be shown.
func (t *tree) saveReviewDiffs(ctx context.Context, work *parallel.Group, state loop.State, base string) {
	now := t.view.Tree
	work.Go(func() error { return t.diffs.save(ctx, base, now, t.store.File(state.Run, runstore.DiffFile)) })
	work.Go(func() error {
		for _, last := range state.ReviewStatus {
			// The job that needs a diff tries again, and reports a failure as its own.
			if last.Tree != "" && last.BaseTree == base {
				_ = t.diffs.save(ctx, last.Tree, now, t.store.SinceFile(state.Run, last.Tree))
			}
		}
		return nil
	})
}

// lastReviewed is the tree from which a reviewer is shown what the creator has changed since its verdict.
func (t *tree) lastReviewed(ctx context.Context, verdict loop.Verdict, base string) string {
	if t.resumed && t.repo.IsLost(ctx, verdict.Tree) {
		return base
	}
	if verdict.BaseTree == "" || verdict.BaseTree == base {
		return verdict.Tree
	}
	moved, _ := t.repo.OnBase(ctx, verdict.Tree, verdict.BaseTree, base)
	return cmp.Or(moved, verdict.Tree)
}

// unseenIn searches once, however many reviewers are told.
func (t *tree) unseenIn(ctx context.Context, tree string) (string, error) {
	t.unseenMutex.Lock()
	defer t.unseenMutex.Unlock()
	if unseen, known := t.unseen[tree]; known {
		return unseen, nil
	}
	unseen, err := t.repo.Unseen(ctx, tree)
	if err == nil {
		t.unseen[tree] = unseen
	}
	return unseen, err
}

// beyondDiff is what reviewers must know of the change that its saved diff does not show.
func (t *tree) beyondDiff(ctx context.Context, state loop.State) (string, error) {
	unseen, unread := t.unseenIn(ctx, state.Tree)
	hidden, err := t.diffs.hiddenText(t.store.File(state.Run, runstore.DiffFile))
	return unseen + hidden, cmp.Or(unread, err)
}
