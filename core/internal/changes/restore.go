package changes

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/fault"
)

// Restore brings a change into a working tree whose snapshot was base, and returns the files that it leaves with a
// conflict. It is safe to repeat. It refuses a conflict with work that the user has not committed.
func (r *Repo) Restore(ctx context.Context, change Change, base string) (conflicts []string, err error) {
	edits, err := gitIn(r.top).listEdits(ctx, change.From, change.To)
	if err != nil {
		return nil, fmt.Errorf("git no longer has the run's change: %w", err)
	}
	if slices.ContainsFunc(edits, edit.movesSubmodule) {
		return nil, fault.Refused.Errorf("the change moves a submodule; merge it with git, and run `mam review`")
	}
	atBase, err := r.versionsIn(ctx, base, pathsOf(edits))
	if err != nil {
		return nil, err
	}
	if edits, conflicts, err = r.merge(ctx, edits, atBase); err != nil {
		return nil, err
	}
	head, err := r.BaseTree(ctx, "")
	if err != nil {
		return nil, err
	}
	committed, err := r.versionsIn(ctx, head, conflicts)
	if err != nil {
		return nil, err
	}
	isCommitted := func(file string) bool { return committed[file] == atBase[file] }
	if uncommitted := slices.DeleteFunc(slices.Clone(conflicts), isCommitted); len(uncommitted) > 0 {
		return nil, overlapsUncommitted(uncommitted)
	}
	return conflicts, r.applyOnDisk(ctx, edits)
}

func (e edit) movesSubmodule() bool {
	return e.Before.Mode == submoduleMode || e.After.Mode == submoduleMode
}

// applyOnDisk makes edits to the files as they are now, or makes none if one of them overlaps another change.
func (r *Repo) applyOnDisk(ctx context.Context, edits []edit) error {
	now, err := r.Snapshot(ctx)
	if err != nil {
		return err
	}
	edits, overlapping, err := r.mergeOnDisk(ctx, edits, now)
	if err != nil {
		return err
	}
	if len(overlapping) > 0 {
		return overlapsUncommitted(overlapping)
	}
	return r.writeFiles(ctx, edits)
}

func overlapsUncommitted(files []string) error {
	return fault.Refused.Errorf("the run's change overlaps uncommitted work in %s, so it was not brought in; "+
		"commit that work or move it away, and try again", NameFiles(files))
}

// restoreAfterPull puts back the approved files of the agents' commits that were taken off the branch to be folded.
// A `git pull` that sees HEAD move during its fetch makes the files follow, and so deletes that work.
func (r *Repo) restoreAfterPull(ctx context.Context, folded Change, approved string, since time.Time) error {
	const fetchToCheckout = 5 * time.Second
	if !changedSince(filepath.Join(r.gitDir, "FETCH_HEAD"), since.Add(-fetchToCheckout)) ||
		r.IsAncestor(ctx, folded.To, "HEAD") {
		return nil
	}
	edits, err := r.committedEdits(ctx, folded.From, folded.To)
	if err != nil {
		return err
	}
	now, err := r.Snapshot(ctx)
	if err != nil {
		return err
	}
	changed, err := r.editsBetween(ctx, now, approved)
	if err != nil {
		return err
	}
	return r.writeFiles(ctx, slices.DeleteFunc(edits, func(e edit) bool { return !slices.Contains(changed, e) }))
}
