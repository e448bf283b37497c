package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

func (a *App) resumeRun(ctx context.Context, run *openRun, request RunRequest) error {
	if err := changes.RefuseTrackedState(ctx, a.Root.Dir); err != nil {
		return err
	}
	state, err := a.stateToResume(ctx, run, request.Run)
	if err != nil {
		return err
	}
	if request.Task != "" && request.Task != state.Options.Task {
		return fault.Usage.Errorf("the run to resume has another task; leave --task out to go on with it, " +
			"or --resume to start anew")
	}
	options, err := a.amendOptions(state.Options, request)
	if err != nil {
		return err
	}
	if request.Plan, err = changedPlan(state, &options, request.Plan); err != nil {
		return err
	}
	if err := a.lockTree(ctx, run, options.Dir); err != nil {
		return err
	}
	if err = a.prepareResume(ctx, &options); err == nil {
		run.tidy = func() { a.tidyUp(ctx, run, options) }
		err = run.Resume(ctx, state, options, request.Words)
	}
	if err != nil {
		a.stopOwnAgentsAfter(ctx, options, err)
	}
	return err
}

func (a *App) stateToResume(ctx context.Context, run *openRun, id string) (state loop.State, err error) {
	if err := run.Store.Migrate(loop.Full); err != nil {
		return state, err
	}
	if id == "" {
		state, err = run.Store.Current(loop.Full)
	} else {
		state, err = run.Store.Load(id)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return state, errors.New("there is no run to resume; start one with --task, " +
			"or name a parked one from `mam runs` with --resume RUN")
	case err != nil:
		return state, err
	case state.Leaving:
		if _, err := a.park(ctx, run, state); err != nil {
			return state, err
		}
		return run.Store.Load(state.Run)
	case run.Store.IsCurrent(state.Record) || run.Store.Resumable(state.Record):
		return state, nil
	case state.Outcome.Reached() || state.Options.Mode != loop.Full:
		return state, fmt.Errorf("run %s is over (%s), so there is nothing to resume", id, state.Outcome.Words())
	}
	return state, fmt.Errorf("a later run has taken over the edits of run %s; resume that one, "+
		"or park this one first with `mam undo %s`", id, runstore.ShortID(id))
}
