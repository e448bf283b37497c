package app

import (
	"context"
	"errors"
	"io/fs"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

// partOfTask is what a queue or a landing adds to the request for each of its runs.
type partOfTask struct {
	// held is the lock of the run's store, which the caller keeps.
	held *workspace.HeldTree
	// id is the run's ID, which the caller has saved.
	id string
	// backlog is the real path of a queue's file.
	backlog string
	// newConversations restarts the team's agents first. keepContext lets a run's own agents keep their conversations.
	newConversations, keepContext bool
	// dir is the working tree into which a landing brings change, which summary describes.
	dir     string
	change  changes.Change
	summary string
	// onOpen is called once the run can be waited for and stopped.
	onOpen func()
}

// seeThrough takes a task to its commit or parks it, and reports whether it got that far. It goes on with the run id
// if it can. Otherwise it starts a new run, whose ID it gives to save first, so that no crash makes it run twice.
// An error means that the tree is not fit for another task.
func (a *App) seeThrough(
	ctx context.Context, request RunRequest, id string, save func(id string) error,
) (ended EndedRun, done bool, err error) {
	store := a.runs().OfWorktree(request.Settings.Over(loop.Options{}).Worktree)
	state, err := loop.State{}, fs.ErrNotExist
	if id != "" {
		state, err = store.Load(id)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ended, false, err
	}
	switch {
	case state.Commit != "" || state.Parked:
		a.tidyAfterKill(ctx, state.Record)
	case err != nil || !store.Resumable(state.Record):
		request.id = delegation.NewID()
		if err = save(request.id); err == nil {
			state, err = a.runToEnd(ctx, request)
		}
	case state.Paused():
		request.Resume, request.Run, request.Task, request.Note = true, id, "", ""
		state, err = a.runToEnd(ctx, request)
	}
	if err != nil {
		return ended, false, err
	}
	if done = state.Commit != "" || state.Parked || !state.Paused(); done && state.Commit == "" {
		state, err = a.parkTask(ctx, request, state)
	}
	return endedRun(store, state.Record), done && err == nil, err
}

func (a *App) runToEnd(ctx context.Context, request RunRequest) (loop.State, error) {
	run, err := a.openRun(ctx, request)
	if err != nil {
		return loop.State{}, err
	}
	if request.onOpen != nil {
		request.onOpen()
	}
	a.drive(ctx, run, request)
	return run.State(), nil
}

// parkTask leaves the edits alone if the user has switched branch, since the next task would not start either.
func (a *App) parkTask(ctx context.Context, request RunRequest, state loop.State) (loop.State, error) {
	run, err := a.lockStore(ctx, request, state.Options.Worktree)
	if err != nil {
		return state, err
	}
	defer run.release()
	if err := a.checkBranch(ctx, state.Options.Dir, state.Branch); err != nil && !state.Parked {
		return state, err
	}
	files, err := a.park(ctx, run, state)
	if err != nil {
		return state, err
	}
	if len(files) > 0 {
		a.user.Notef("Run %s is parked, with its edits to %s.", state.Run, changes.NameFiles(files))
	}
	return run.State(), nil
}

func (a *App) checkBranch(ctx context.Context, dir, branch string) error {
	repo, err := openRepo(ctx, a.Root, dir)
	if err != nil {
		return err
	}
	return repo.CheckBranch(ctx, branch)
}
