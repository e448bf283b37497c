package runner

import (
	"context"
	"fmt"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
)

// Park takes the uncommitted edits of a run that is not going out of its working tree, and lists their files.
// The edits are safe in git before any file changes, so a Park that was killed is simply done again.
func (r *Runner) Park(ctx context.Context, state loop.State) (files []string, err error) {
	r.state = state
	if state.Parked && !state.Leaving {
		return nil, nil
	}
	if r.tree, err = openTree(ctx, r.Root, r.Store, state.Record); err != nil {
		return nil, err
	}
	if !state.Parked {
		if err := r.stopWork(ctx); err != nil {
			return nil, err
		}
	}
	base, last := r.state.LastChange()
	if last == "" {
		return nil, fmt.Errorf("a later run has taken over the edits of run %s; undo that one", state.Run)
	}
	work := r.tree.workOf(r.state, last)
	work.From = base
	if err := r.refuseCommitted(ctx, work); err != nil {
		return nil, err
	}
	parking, err := r.tree.repo.PlanParking(ctx, work, r.state.Head)
	if err != nil {
		return nil, err
	}
	if parking.Empty() && state.Outcome.Reached() && !state.Parked {
		return nil, fault.Refused.Errorf("you have committed the edits of run %s; `git revert` takes them back",
			state.Run)
	}
	// A run that was cut short while its change came in still has the whole of it in git.
	if !state.Parked && !state.Restoring() {
		if err := parking.Save(ctx); err != nil {
			return nil, err
		}
	}
	return parking.Files(), r.takeOut(context.WithoutCancel(ctx), parking)
}

// stopWork ends the jobs that a run has left open, and takes in what its creator has changed since the last look.
func (r *Runner) stopWork(ctx context.Context) error {
	before := r.state
	if before.Outcome == "" {
		r.apply(loop.Killed())
	}
	for _, job := range before.Jobs {
		if job.Status == delegation.Running {
			seen, err := r.cancel(ctx, job.ID)
			if err != nil {
				return err
			}
			r.apply(seen)
		}
	}
	if before.Outcome.Reached() || !r.Store.IsCurrent(before.Record) {
		return nil
	}
	if before.LastTree == "" {
		if err := r.tree.resume(ctx, before); err != nil {
			return err
		}
		r.apply(r.tree.left())
	}
	return r.tree.repo.StopRecording(ctx)
}

func (t *tree) left() loop.Left {
	return loop.Left{Base: t.view.Base, Tree: t.view.Tree, Head: t.view.Head}
}

func (r *Runner) refuseCommitted(ctx context.Context, work changes.Work) (err error) {
	commit := r.state.Commit
	if commit == "" && r.state.Step == loop.StepCommit { // The run may have been killed just after its commit.
		commit, err = r.tree.repo.FindCommit(ctx, work, r.state.Branch)
	}
	if commit != "" {
		return fault.Refused.Errorf("run %s has no uncommitted edits; `git revert %.12s` takes its commit back",
			r.state.Run, commit)
	}
	return err
}

func (r *Runner) takeOut(ctx context.Context, parking changes.Parking) error {
	r.apply(loop.Parked{})
	if err := r.Store.Shelter(r.state, r.tree.repo.ParkedFolder()); err != nil {
		return err
	}
	if err := r.Store.Save(r.state); err != nil {
		return err
	}
	if err := parking.TakeOut(ctx); err != nil {
		return err
	}
	// A run in a worktree would otherwise take the files' change for stray work of its own creator.
	if current, err := r.Store.Current(loop.Full); err != nil || current.Run == r.state.Run {
		if err := r.tree.repo.EndRun(ctx, changes.NoRun); err != nil {
			return err
		}
	}
	r.apply(loop.Parked{Done: true})
	if err := r.export(ctx, r.state.Record); err != nil {
		r.User.Notef("warning: the reports do not say that the run is parked: %v", err)
	}
	if err := r.Store.Close(r.state.Record); err != nil {
		return err
	}
	return r.Store.Save(r.state)
}

// reenter takes a stopped run back into its working tree. A parked one starts anew from the tree as it is now.
func (r *Runner) reenter(ctx context.Context, options loop.Options) (err error) {
	state, repo := r.state, r.tree.repo
	if state.Parked {
		err = CheckClean(ctx, r.Root, options)
	} else if options.Commit && state.Step != loop.StepCommit {
		err = repo.CheckBranch(ctx, state.Branch)
	}
	if err == nil && !r.Store.IsCurrent(state.Record) {
		_, err = r.EndEarlierRun(ctx, Start{Options: options})
	}
	if err != nil {
		return err
	}
	if !state.Parked {
		return r.tree.resume(ctx, state)
	}
	if r.tree.view, err = repo.BeginRun(ctx, false, changes.CreatorIdle); err != nil {
		return err
	}
	change, view := changes.Parked(state.Run), r.tree.view
	if state.Restoring() {
		change = changes.Change{From: state.Restore.From, To: state.Restore.To}
	}
	branch, err := repo.Branch(ctx)
	r.apply(loop.Unparked{Base: view.Base, Head: view.Head, Branch: branch, Restore: r.tree.restoreOf(change)})
	return err
}

func (t *tree) restoreOf(change changes.Change) loop.Restore {
	if change == (changes.Change{}) {
		return loop.Restore{}
	}
	return loop.Restore{From: change.From, To: change.To, Onto: t.view.Tree}
}

func (r *Runner) restore(ctx context.Context, effect loop.Restore) (loop.Event, error) {
	conflicts, err := r.tree.repo.Restore(ctx, changes.Change{From: effect.From, To: effect.To}, effect.Onto)
	return loop.Restored{Conflicts: conflicts}, err
}

// leave notes how a run that was not approved has left the tree, so that later edits are known to be the user's.
func (r *Runner) leave(ctx context.Context) {
	state := r.state
	switch {
	case state.Outcome == loop.Approved && state.WasParked:
		if err := r.tree.repo.DropParked(ctx, state.Run); err != nil {
			r.User.Notef("warning: git still has the parked copy of this run: %v", err)
		}
	case state.Options.Mode == loop.Full && state.LastTree == "" && !state.Outcome.Reached():
		if r.tree.update(ctx, watchFor(state, changes.CreatorIdle)) == nil {
			r.apply(r.tree.left())
		}
	}
}
