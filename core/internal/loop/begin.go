package loop

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/delegation"
)

// Start is what only the beginning of a run needs to know.
type Start struct {
	// Fresh drops the base of an unapproved run.
	Fresh bool
	// Base is the ref that ReviewOnly compares with; empty for HEAD.
	Base string
	Note string
}

// Begin checks the team and writes the first checkpoint of a new run.
func (r *Runner) Begin(ctx context.Context, options Options, start Start) error {
	if err := r.check(ctx, &options); err != nil {
		return err
	}
	earlier, err := loadCheckpoint(r.Paths.Checkpoint)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !start.Fresh {
		return err
	}
	if r.checkpoint = earlier; earlier != nil {
		if err := r.cancelAsked(ctx); err != nil {
			return err
		}
	}
	r.checkpoint = &checkpoint{Asked: map[string]*asking{}, CreatedJobs: []string{}, Record: Record{
		Version: RecordVersion, Run: delegation.NewID(), Options: options, Root: r.Desk.Team.Root.Dir, Started: time.Now(),
		ReviewStatus: map[string]Verdict{}, Step: firstStep(options),
	}}
	if err := r.chooseBase(ctx, earlier, start); err != nil {
		return err
	}
	if err := os.MkdirAll(r.workFile(""), 0o700); err != nil {
		return err
	}
	// Copied, not moved: a crash before the first save must not lose the base.
	if old, err := os.ReadFile(r.Paths.Checkpoint); err == nil && options.Mode == Full {
		archive := r.workFile("earlier-checkpoint.json")
		if err := statefile.Write(archive, old); err != nil {
			return err
		}
		r.Progress.Notef("The checkpoint of an unfinished run is archived as %s.", archive)
	}
	if err := r.addNote(start.Note); err != nil {
		return err
	}
	return r.save()
}

func firstStep(options Options) Step {
	switch {
	case options.Mode == ReviewOnly:
		return StepVerify
	case options.Plan:
		return StepPlan
	}
	return StepImplement
}

func (r *Runner) chooseBase(ctx context.Context, earlier *checkpoint, start Start) (err error) {
	if r.Head, err = r.changes.Head(ctx); err != nil {
		return err
	}
	r.BaseCommit = r.Head
	switch {
	case r.Options.Mode == ReviewOnly:
		return r.chooseReviewBase(ctx, start.Base)
	case earlier == nil || start.Fresh || r.Options.Mode != Full:
	case earlier.Options.Dir != r.Options.Dir:
		r.remark("Run %s was not approved. Its edits stay unreviewed in %s.", earlier.Run, earlier.Options.Dir)
	case earlier.Head != r.Head:
		r.remark("Run %s was not approved, but there is a commit since: this run starts from the current tree.", earlier.Run)
	default:
		r.BaseCommit, r.BaseTree = earlier.BaseCommit, earlier.BaseTree
		r.remark("Run %s was not approved, so this run keeps its base: its edits are reviewed too. --fresh starts from the current tree.", earlier.Run)
		return nil
	}
	r.BaseTree, err = r.changes.Snapshot(ctx)
	return err
}

func (r *Runner) chooseReviewBase(ctx context.Context, ref string) (err error) {
	if r.BaseTree, err = r.changes.BaseTree(ctx, ref); err != nil {
		return err
	}
	tree, err := r.changes.Snapshot(ctx)
	if err == nil && tree == r.BaseTree {
		return errors.New("there are no changes to review, so no agent was asked; --base REF reviews what a branch has committed")
	}
	return err
}
