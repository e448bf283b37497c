package loop

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Resume takes up the checkpoint. amend may change the run's limits and its reviewers.
func (r *Runner) Resume(ctx context.Context, amend func(*Options) error, note string) (err error) {
	if r.checkpoint, err = loadCheckpoint(r.Paths.Checkpoint); errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is no run to resume; start one with --task")
	} else if err != nil {
		return err
	}
	before := r.Options
	if err := amend(&r.Options); err != nil {
		return err
	}
	if err := r.check(ctx, &r.Options); err != nil {
		return err
	}
	if err := os.MkdirAll(r.workFile(""), 0o700); err != nil {
		return err
	}
	if err := r.addNote(note); err != nil {
		return err
	}
	if err := r.adopt(ctx, before); err != nil {
		return err
	}
	r.Outcome, r.Cause = "", ""
	return r.save()
}

// adopt steps back to where the run's results still hold, given what has changed since it stopped.
func (r *Runner) adopt(ctx context.Context, before Options) error {
	if r.Step == StepApprovePlan && r.Outcome == NeedsPerson {
		return r.moveTo(StepImplement) // the person has seen the plan, and resumes
	}
	if r.Options.Verify != before.Verify {
		r.VerifiedTree = ""
		r.remark("On resuming, the verify command became: %s", r.Options.Verify)
	}
	if !slices.Equal(r.Options.Reviewers, before.Reviewers) {
		r.remark("On resuming, the reviewers changed from %s to %s.", strings.Join(before.Reviewers, ", "), strings.Join(r.Options.Reviewers, ", "))
		gone := func(name string) bool { return !slices.Contains(r.Options.Reviewers, name) }
		r.Disputed, r.Appealed = slices.DeleteFunc(r.Disputed, gone), slices.DeleteFunc(r.Appealed, gone)
		for name, asked := range r.Asked {
			if slices.Contains(before.Reviewers, name) && gone(name) {
				if err := r.cancel(ctx, asked.Job); err != nil {
					return err
				}
			}
		}
	}
	if r.Step != StepReview && r.Step != StepDecide && (r.Step != StepRepair || len(r.Asked) > 0) {
		return nil
	}
	tree, err := r.changes.Snapshot(ctx)
	if err != nil || tree == r.Tree && r.Options.Verify == before.Verify {
		return err
	}
	r.remark("The tree or its verify command changed while the run was stopped, so it is checked anew.")
	r.RoundOpen = r.RoundOpen || r.Step == StepDecide && len(r.standing()) == 0 // a void approval uses no round
	return errors.Join(r.cancelAsked(ctx), r.moveTo(StepVerify))
}
