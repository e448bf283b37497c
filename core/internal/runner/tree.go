package runner

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// tree is the working tree of a run.
type tree struct {
	repo  *changes.Repo
	store runstore.Store

	// view is the latest look, with the stray files that the rules have not been told of. Effects that use it never
	// run at the same time.
	view changes.View
	// resumed is set if the run's earlier snapshots were taken by another process, perhaps before a power cut.
	resumed bool

	mutex sync.Mutex
	// written names the two trees whose diff each of the run's diff files holds.
	written map[string][2]string

	unseenMutex sync.Mutex
	// unseen holds what reviewers must be told about a tree besides its diff. It is valid until the next look, since
	// an ignored file can change while the tree stays the same.
	unseen map[string]string
}

// OpenChanges opens a working tree for snapshots as a run with these options sees it.
func OpenChanges(ctx context.Context, root workspace.Root, options loop.Options) (*changes.Repo, error) {
	return changes.Open(ctx, options.Dir, root.State("snapshots"), options.Exclude)
}

// OpenForRun is OpenChanges for the run itself. If its creator has a worktree and no sandbox that keeps it there,
// the main checkout is watched too. Otherwise the user is free to work in the main checkout meanwhile.
func OpenForRun(ctx context.Context, root workspace.Root, options loop.Options) (*changes.Repo, error) {
	repo, err := OpenChanges(ctx, root, options)
	if err != nil || options.Mode != loop.Full || options.Dir == root.Dir || isConfined(root, options.Creator) {
		return repo, err
	}
	// The control root need not be a repository if the creator works in one below it.
	if main, err := changes.Open(ctx, root.Dir, root.State("snapshots"), options.Exclude); err == nil {
		repo.GuardMainCheckout(main, filepath.Join(options.Dir, options.Backlog))
	}
	return repo, nil
}

func isConfined(root workspace.Root, name string) bool {
	row, err := registry.LoadRow(root, name)
	if err != nil {
		return false
	}
	kind, err := kinds.Named(row.Agent)
	return err == nil && kind.Confines(agent.Instance{Row: row})
}

func openTree(ctx context.Context, root workspace.Root, store runstore.Store, record loop.Record) (*tree, error) {
	repo, err := OpenForRun(ctx, root, record.Options)
	return &tree{repo: repo, store: store, written: map[string][2]string{}, unseen: map[string]string{}}, err
}

// watchFor says whose the tree's next changes are, going by the creator's latest job.
// afterAnswer applies once the creator has answered, and so has surely stopped.
func watchFor(state loop.State, afterAnswer changes.Watch) changes.Watch {
	watch := afterAnswer
	for _, job := range state.Jobs {
		switch {
		case job.Agent != state.Options.Creator:
		case job.Status == delegation.Running:
			watch = changes.CreatorWorking
		case job.Status == delegation.Completed:
			watch = afterAnswer
		default:
			watch = changes.CreatorIdle
		}
	}
	return watch
}

// beginTurn comes before each job in which the creator is to edit the tree.
func (t *tree) beginTurn(ctx context.Context) error {
	if t.repo.HeadMoved() {
		return t.update(ctx, changes.CreatorWorking)
	}
	return t.repo.BeginTurn(ctx)
}

func (t *tree) update(ctx context.Context, watch changes.Watch) error {
	view, err := t.repo.Look(ctx, t.view.Base, watch)
	if err == nil {
		view.Stray = append(t.view.Stray, view.Stray...)
		t.view = view
	}
	return err
}

// look takes a snapshot. It describes the tree too, since the rules may send it to review without another look.
func (t *tree) look(ctx context.Context, state loop.State, wanted loop.Snapshot) (event loop.Event, err error) {
	if state.Options.Mode == loop.Full {
		err = t.update(ctx, watchFor(state, changes.CreatorIdle))
	} else if state.Options.Checkout == "" { // A revision never changes.
		t.view.Tree, err = t.repo.Snapshot(ctx)
	}
	base, now := state.ReviewBase(t.view.Base), t.view.Tree
	seen := loop.Seen{Base: t.view.Base, Tree: now, Head: t.view.Head, Summary: state.Changes}
	if len(t.view.Stray) > 0 {
		seen.Stray, t.view.Stray = changes.NameFiles(t.view.Stray), nil
	}
	if err != nil {
		return seen, err
	}
	clear(t.unseen)
	var work parallel.Group
	reviewIsNext := now != base && (state.Step == loop.StepVerify || state.Step == loop.StepSettle && now != state.Tree)
	if reviewIsNext && state.Options.Mode == loop.Full {
		work.Go(func() error {
			_, err := t.unseenIn(ctx, now)
			return err
		})
	}
	changed := now != state.Tree || base != state.BaseTree || state.Changes == ""
	if changed && now != base {
		work.Go(func() (err error) {
			seen.Summary, err = t.repo.Summary(ctx, base, now)
			return err
		})
	}
	if changed && reviewIsNext {
		work.Go(func() error { return t.saveDiff(ctx, base, now, t.store.File(state.Run, runstore.DiffFile)) })
	}
	if changed && wanted.Since != "" {
		work.Go(func() error {
			// The names only explain a message, and a power cut may have spoilt the earlier snapshot.
			seen.Differing, _ = t.repo.Files(ctx, wanted.Since, now)
			return nil
		})
	}
	err = work.Wait()
	return seen, err
}

// saveDiff writes a diff once, however many jobs are shown it.
func (t *tree) saveDiff(ctx context.Context, from, to, path string) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.written[path] == [2]string{from, to} {
		return nil
	}
	delete(t.written, path)
	err := t.repo.SaveDiff(ctx, from, to, path)
	if err == nil {
		t.written[path] = [2]string{from, to}
	}
	return err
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
	t.mutex.Lock()
	defer t.mutex.Unlock()
	hidden, err := changes.HiddenText(t.store.File(state.Run, runstore.DiffFile))
	return unseen + hidden, cmp.Or(unread, err)
}
