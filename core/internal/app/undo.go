package app

import (
	"context"
	"errors"
	"fmt"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

// Undone is a run that has been parked.
type Undone struct {
	runstore.Summary
	// Files have lost the run's edits. There are none if it was parked already.
	Files []string `json:"files"`
}

// Undo parks the run of that name, or else the latest loop in the caller's working tree.
func (a *App) Undo(ctx context.Context, name string) (Undone, error) {
	found, err := a.runToUndo(ctx, name)
	if err != nil {
		return Undone{}, err
	}
	run, err := a.lockStore(ctx, RunRequest{}, found.Options.Worktree)
	if err != nil {
		return Undone{}, err
	}
	defer run.release()
	if err := run.Store.Migrate(loop.Full); err != nil {
		return Undone{}, err
	}
	state, err := run.Store.Load(found.Run)
	if err != nil || state.Options.Mode != loop.Full {
		return Undone{}, fmt.Errorf("run %s cannot be undone: it is a review, a discussion or a run of the shell "+
			"loop, or its state is gone; `mam diff %[1]s` shows its change", found.Run)
	}
	files, err := a.park(ctx, run, state)
	if err != nil {
		return Undone{}, err
	}
	return Undone{run.Store.Summarize(run.Record()), append([]string{}, files...)}, nil
}

func (a *App) runToUndo(ctx context.Context, name string) (runstore.Run, error) {
	if name != "" {
		return recoverRun(ctx, a.Root, name)
	}
	here := a.Root.CallersTree()
	run, err := a.runs().Last(func(run runstore.Run) bool {
		inRoot := here == a.Root.Dir && run.Options.Worktree == ""
		return run.Options.Mode == loop.Full && (inRoot || run.Options.Dir == here)
	})
	if errors.Is(err, runstore.ErrNoRun) {
		err = errors.New("this working tree has had no run to undo; name one from `mam runs`")
	}
	return run, err
}

// park is for a caller that holds the lock of the run's store.
func (a *App) park(ctx context.Context, run *openRun, state loop.State) ([]string, error) {
	if err := a.lockTree(ctx, run, state.Options.Dir); err != nil {
		return nil, err
	}
	files, err := run.Park(ctx, state)
	if err == nil {
		a.tidyAfterKill(ctx, run.Record())
	}
	return files, err
}
