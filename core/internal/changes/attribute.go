package changes

import (
	"cmp"
	"context"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/parallel"
)

// sight is all that one look at the working tree finds.
type sight struct {
	mark
	snapshot
	// isClean is set if HEAD, the index and the working tree are all alike.
	isClean bool
}

func (r *Repo) see(ctx context.Context) (sight, error) {
	for {
		// If HEAD has moved meanwhile, the tree, the commit and the stamp may be of different moments.
		if now, err := r.seeOnce(ctx); err != nil || now.Reflog == r.reflogStamp() {
			return now, err
		}
	}
}

func (r *Repo) seeOnce(ctx context.Context) (sight, error) {
	now := sight{mark: mark{Time: time.Now(), Reflog: r.reflogStamp()}}
	var head tip
	var asking parallel.Group
	asking.Go(func() (err error) {
		head, err = r.readTip(ctx)
		return err
	})
	taken, err := r.takeSnapshot(ctx)
	err = cmp.Or(err, asking.Wait())
	now.snapshot, now.Tree, now.Head = taken, taken.id, head.commit
	now.isClean = taken.asIndex && taken.id == head.tree
	return now, err
}

// caughtUp is what catchUp found besides the edits.
type caughtUp struct {
	// fromOutside is set if the tree has gained changes that are not the run's, so that its base has to follow.
	fromOutside bool
	// unclear lists the files of commits that somebody else made while the creator worked.
	unclear []string
}

// catchUp adds to the record what has changed since its last look, as far as record.Watch makes it the run's work.
func (r *Repo) catchUp(ctx context.Context, rec *record, now sight) (found caughtUp, err error) {
	last := rec.Last
	moved := now.Head != last.Head || now.Reflog != last.Reflog ||
		rec.Watch == CreatorWorking && r.mayHaveStashedSince(last.Time)
	if now.Tree == last.Tree && !moved {
		return found, nil
	}
	if err := r.shelter(ctx, now.kept); err != nil {
		return found, err
	}
	switch {
	case rec.Watch == NoRun:
		err = r.followRenames(ctx, rec, last.Tree, now.Tree)
	case moved:
		found, err = r.attribute(ctx, rec, now.mark)
	default:
		rec.Pending = append(rec.Pending, span{last.Tree, now.Tree})
	}
	if rec.Last = now.mark; rec.Watch != NoRun {
		rec.Accepted = ""
	}
	return found, err
}

// attribute records the run's part of a change during which HEAD moved.
func (r *Repo) attribute(ctx context.Context, rec *record, now mark) (found caughtUp, err error) {
	if err := r.listPending(ctx, rec); err != nil {
		return found, err
	}
	h, err := r.readHistory(ctx, rec.Last, now, rec.Watch)
	if err != nil {
		return found, err
	}
	start, err := r.readable(ctx, rec.Last.Tree, rec.Last.Head)
	if err != nil {
		return found, err
	}
	expected, err := r.applyOutside(ctx, h.outside, span{start, now.Tree}, rec.Watch)
	if err != nil {
		return found, err
	}
	if found.fromOutside = len(h.outside) > 0; found.fromOutside {
		if err := r.followRenames(ctx, rec, start, now.Tree); err != nil {
			return found, err
		}
	}
	for _, commit := range h.commits {
		change := span{expected, now.Tree}
		if found.fromOutside && commit.ByAgent && !r.IsAncestor(ctx, commit.ID, now.Head) {
			change = span{start, start} // A pull may have brought it back under another ID, as after a squash merge.
		}
		edits, err := r.recordCommit(ctx, rec, commit, change)
		if err != nil {
			return found, err
		}
		if !commit.ByAgent {
			found.unclear = append(found.unclear, pathsOf(edits)...)
		}
		commit.Added = pathsOf(slices.DeleteFunc(edits, func(e edit) bool { return e.Before.exists() }))
		rec.Commits = append(rec.Commits, commit)
	}
	if rec.Watch == CreatorWorking {
		for _, stash := range r.stashesSince(ctx, rec.Last.Time) {
			if _, err := r.recordCommit(ctx, rec, stash, span{expected, now.Tree}); err != nil {
				return found, err
			}
		}
	}
	rec.Pending = append(rec.Pending, span{expected, now.Tree})
	return found, nil
}

// applyOutside returns what the first tree of a change would have become through the outside moves alone.
func (r *Repo) applyOutside(ctx context.Context, outside []span, change span, watch Watch) (string, error) {
	if len(outside) == 0 {
		return change.From, nil
	}
	changed, err := r.Files(ctx, change.From, change.To)
	if err != nil {
		return "", err
	}
	// Applying a move is undoing its reverse.
	var reversed []edit
	for _, moved := range slices.Backward(outside) {
		edits, err := r.committedEdits(ctx, moved.To, moved.From)
		if err != nil {
			return "", err
		}
		for _, e := range edits {
			// `git reset` can move HEAD without the files. But a creator may have taken back what was pulled.
			if _, onDisk := slices.BinarySearch(changed, e.Path); onDisk || watch == CreatorWorking {
				e.Dormant = true
				reversed = append(reversed, e)
			}
		}
	}
	expected, _, err := r.without(ctx, reversed, change.From)
	return expected, err
}

// committedEdits compares two commits, leaving out the entries that a snapshot does not hold as they do.
func (r *Repo) committedEdits(ctx context.Context, from, to string) ([]edit, error) {
	edits, err := r.storeGit().listEdits(ctx, cmp.Or(from, r.emptyTree()), cmp.Or(to, r.emptyTree()))
	return slices.DeleteFunc(edits, func(e edit) bool {
		return isOwn(e.Path) || e.movesSubmodule()
	}), err
}

// recordCommit records the versions that a commit made in the course of a change holds, and neither end of the change.
// No review sees them, and a reset or a merge can bring them back. It returns the commit's own edits.
func (r *Repo) recordCommit(ctx context.Context, rec *record, commit Commit, change span) ([]edit, error) {
	edits, err := r.committedEdits(ctx, commit.parent, commit.ID)
	if err != nil {
		return nil, err
	}
	first, err := r.versionsIn(ctx, change.From, pathsOf(edits))
	if err != nil {
		return nil, err
	}
	last, err := r.versionsIn(ctx, change.To, pathsOf(edits))
	for _, e := range edits {
		if e.After != first[e.Path] && e.After != last[e.Path] {
			rec.Edits = append(rec.Edits, edit{Path: e.Path, Before: first[e.Path], After: e.After, Dormant: true})
		}
	}
	return edits, err
}

// listPending turns the record's pending pairs of snapshots into edits.
func (r *Repo) listPending(ctx context.Context, rec *record) error {
	var listed []edit
	for _, pair := range rec.Pending {
		edits, err := r.editsBetween(ctx, pair.From, pair.To)
		if err != nil && ctx.Err() == nil {
			listed, err = r.editsSinceLostSnapshot(ctx, rec)
			if err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
		listed = append(listed, edits...)
	}
	rec.Edits, rec.Pending = append(rec.Edits, listed...), nil
	return nil
}

// editsSinceLostSnapshot stands in for pending edits whose snapshots a power cut has spoilt. It counts all that has
// changed since the commit on which the run began, which is too much but leaves nothing out.
func (r *Repo) editsSinceLostSnapshot(ctx context.Context, rec *record) ([]edit, error) {
	from, err := r.readable(ctx, rec.Pending[0].From, rec.StartHead)
	if err != nil {
		return nil, err
	}
	now, err := r.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return r.editsBetween(ctx, from, now)
}

// readable returns a snapshot, or the tree of a commit in its place if it is lost.
func (r *Repo) readable(ctx context.Context, tree, commit string) (string, error) {
	if !r.IsLost(ctx, tree) {
		return tree, nil
	}
	return r.CommitTree(ctx, commit)
}

// IsLost reports whether a snapshot can no longer be read.
func (r *Repo) IsLost(ctx context.Context, tree string) bool {
	_, err := r.storeGit().run(ctx, "ls-tree", "-r", "-d", "--end-of-options", tree)
	return err != nil
}
