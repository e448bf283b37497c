package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

// ApprovedBeforeError keeps a review from starting, because an earlier run has approved its change.
type ApprovedBeforeError struct{ Record loop.Record }

func (e ApprovedBeforeError) Error() string {
	return "run " + e.Record.Run + " has approved this change"
}

// recall looks for what earlier runs have said of the change: an approval that still holds, or else objections.
func (r *Runner) recall(ctx context.Context, record *loop.Record, start Start) error {
	earlier, err := r.Store.RunsFrom(record.BaseTree)
	if err != nil || len(earlier) == 0 {
		return err
	}
	if err := changes.RefuseTrackedState(ctx, r.Root.Dir); err != nil {
		return err
	}
	tree := r.tree.view.Tree
	for _, run := range earlier {
		if start.Again || run.Rejects(tree) {
			break
		}
		if run.Approval().Covers(tree) == nil && run.Terms().Equal(record.Terms()) && r.hadSameWords(run, start) {
			// A later run may have made the same edits again, which put them on the record once more.
			if err := r.tree.repo.Approve(ctx, tree); err != nil {
				return err
			}
			return ApprovedBeforeError{run}
		}
	}
	for _, run := range earlier {
		if len(run.ReviewStatus) > 0 && r.tree.overlaps(ctx, run.Tree) {
			r.objections = record.Inherit(run)
			break
		}
	}
	return nil
}

// guidanceHash identifies the kept notes, which open has found readable, and the user's own briefs.
func (r *Runner) guidanceHash() string {
	kept, _ := r.Store.KeptNotes()
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q", kept, r.briefs.overrides)))
}

// hadSameWords reads the run's notes from its folder, because the user may have added one while it went on.
func (r *Runner) hadSameWords(run loop.Record, start Start) bool {
	notes, err := r.Store.Notes(run.Run)
	isGiven := func(note runstore.Note) bool { return note.Text == start.Note }
	sameNotes := len(notes) == 0 && start.Note == "" || len(notes) == 1 && isGiven(notes[0])
	return err == nil && sameNotes && (!start.TaskStated || run.Options.Task == start.Options.Task)
}

// overlaps tells an earlier version of the change from another change to the same base, by the files that they touch.
func (t *tree) overlaps(ctx context.Context, earlier string) bool {
	if earlier == t.view.Tree {
		return true
	}
	before, _ := t.repo.Files(ctx, t.view.Base, earlier) // A tree that is gone by now touches nothing.
	now, _ := t.repo.Files(ctx, t.view.Base, t.view.Tree)
	return slices.ContainsFunc(before, func(file string) bool {
		_, found := slices.BinarySearch(now, file)
		return found
	})
}
