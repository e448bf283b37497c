package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// These take a root and no App, so that a mistake in the settings keeps nobody from following or stopping a run.

// Awaited is a run that has ended, or the queue that it was the last of.
type Awaited struct {
	EndedRun
	Queue *runstore.Queue
}

// WaitForRun returns the named run once it has ended. With no name it returns the loop or the queue that is going, or
// else the last one. After patience it gives fault.StillRunning, with the run's record as it stands.
func WaitForRun(ctx context.Context, root workspace.Root, name string, patience time.Duration) (Awaited, error) {
	store := runstore.In(root)
	name = unlessShellRun(root, name)
	run, err := store.Find(name)
	if name != "" && err != nil {
		return Awaited{}, err
	}
	store = store.OfWorktree(run.Options.Worktree)
	var awaited workspace.Holder
	if name == "" {
		if store, awaited, err = goingStore(root, store); err != nil {
			return Awaited{}, err
		}
		err = store.Lock().AwaitFree(ctx, patience)
	} else {
		err = awaitRun(ctx, store.Lock(), run.Run, patience)
	}
	switch {
	case errors.Is(err, lock.ErrHeld):
		holder, _ := store.Lock().Holder()
		state, _ := store.Load(holder.Run)
		if progress, going := goingShellRun(root); going && holder.Run == "" {
			state.Record = progress
		}
		return Awaited{EndedRun: EndedRun{Record: state.Record}},
			fault.StillRunning.Errorf("the run goes on%s; wait again", whereItStands(state.Record))
	case err != nil:
		return Awaited{}, err
	case name == "":
		return lastResult(ctx, root, store, awaited.Started)
	}
	if run, err = store.Find(run.Run); err == nil && run.Outcome == "" {
		err = fmt.Errorf("run %s was killed; `mam loop --resume %[1]s` goes on with it", run.Run)
	}
	if err != nil {
		return Awaited{}, err
	}
	return recheckApproval(ctx, root, endedRun(store, run.Record))
}

// goingStore is the store of the loop that is going, with its holder, or else the store of the latest run. If several
// worktrees have a loop, the latest run's counts.
func goingStore(root workspace.Root, latest runstore.Store) (runstore.Store, workspace.Holder, error) {
	for _, store := range []runstore.Store{runstore.In(root), latest} {
		if holder, busy := store.Lock().Holder(); busy && holder.Name == workspace.HolderLoop {
			return store, holder, nil
		} else if busy {
			return store, workspace.Holder{}, nil
		}
	}
	_, holder, err := goingLoop(root, "")
	if store := latest.OfWorktree(filepath.Base(holder.Dir)); store.Dir() == holder.Dir {
		return store, holder, err
	}
	return latest, workspace.Holder{}, err
}

// awaitRun returns when the lock is free or has passed to another run. A queue keeps it from one run to the next, and
// nothing signals that moment, so this looks once a second.
func awaitRun(ctx context.Context, tree workspace.TreeLock, run string, patience time.Duration) error {
	for ; ; patience -= time.Second {
		if holder, _ := tree.Holder(); holder.Run != run {
			return nil
		}
		err := tree.AwaitFree(ctx, min(patience, time.Second))
		if !errors.Is(err, lock.ErrHeld) || patience <= time.Second {
			return err
		}
	}
}

// lastResult lets no earlier approval stand in for a loop that began at a time, or was killed, before it had a run.
func lastResult(ctx context.Context, root workspace.Root, store runstore.Store, began time.Time) (Awaited, error) {
	result, err := store.LastResult()
	switch {
	case err == nil && result.Exit == 0 && (store.ResultIsOlder(began) || store.ResultIsOlder(root.LastKilledStart())):
		return Awaited{}, errors.New("the last run was killed or stopped before it began; start it again")
	case errors.Is(err, fs.ErrNotExist):
		return Awaited{}, errors.New("no run has left a result: none was started, or it was killed; " +
			"`mam loop --resume` goes on with a killed one")
	case err != nil:
		return Awaited{}, err
	case result.Queue != "":
		queue, err := store.LoadQueue(result.Queue)
		return Awaited{EndedRun{Result: result}, new(store.Refreshed(queue))}, err
	}
	run, err := store.Find(result.Run)
	if err != nil && result.Exit == 0 && !result.Side { // Only an approval needs its record as proof.
		return Awaited{}, err
	}
	return recheckApproval(ctx, root, EndedRun{run.Record, result, store.Summarize(run.Record).Next})
}

// recheckApproval lets an approval stand only if it has its commit, or still covers the run's working tree.
func recheckApproval(ctx context.Context, root workspace.Root, ended EndedRun) (Awaited, error) {
	if ended.Result.Side {
		return Awaited{}, fmt.Errorf("the last run, %s, was no loop but a review or a discussion; "+
			"`mam report` shows it", ended.Result.Run)
	}
	if ended.Result.Exit != 0 || ended.Record.Commit != "" {
		return Awaited{EndedRun: ended}, nil
	}
	check, err := checkApproval(ctx, root, ended.Record, "")
	if result := &ended.Result; err == nil && !check.Holds {
		result.Outcome, result.Exit = loop.TreeChanged, 1
		result.Cause = "the run was approved, but the tree has changed since; `mam review` judges it as it is now"
	}
	return Awaited{EndedRun: ended}, err
}

func whereItStands(record loop.Record) string {
	if record.Run == "" {
		return ""
	}
	stands := fmt.Sprintf(" (round %d, %s)", record.Iteration, record.Step)
	for _, job := range record.Jobs {
		if job.Blocked != "" {
			stands += fmt.Sprintf("; %s needs a person (%s): %s", job.Agent, job.Blocked, job.Attach)
		}
	}
	return stands
}

// goingLoop finds the lock of the named run. With no name it is that of the main tree, or else of the only worktree
// with a run. The holder is empty if there is no such loop.
func goingLoop(root workspace.Root, name string) (tree workspace.TreeLock, holder workspace.Holder, err error) {
	var wanted runstore.Run
	if name = unlessShellRun(root, name); name != "" {
		if wanted, err = runstore.In(root).Find(name); err != nil {
			return tree, holder, err
		}
	}
	for i, candidate := range root.TreeLocks() {
		switch found, _ := candidate.Holder(); {
		case found.Name != workspace.HolderLoop || name != "" && found.Run != wanted.Run:
		case i == 0:
			return candidate, found, nil
		case holder.Name != "":
			return tree, holder, fault.Usage.Errorf("several runs are going; name one of those that `mam status` lists")
		default:
			tree, holder = candidate, found
		}
	}
	return tree, holder, nil
}

// StopRun stops the loop that is going, as SIGTERM does, and reports whether there was one. If that loop is a task of
// a queue, the queue stops too. resume is the command that goes on, if the run can.
func StopRun(ctx context.Context, root workspace.Root, name string) (stopped bool, resume string, err error) {
	tree, holder, err := goingLoop(root, name)
	if err != nil || holder.Name == "" {
		return false, "", err
	}
	// A loop that was suspended with Ctrl-Z hears no signal until it is continued, and nor do its children.
	proc.Signal([]proc.ID{holder.ID}, syscall.SIGTERM)
	proc.Signal(append(proc.Descendants(holder.PID), holder.ID), syscall.SIGCONT)
	if err := tree.AwaitFree(ctx, time.Minute); err != nil {
		return false, "", fmt.Errorf("the loop (pid %d) has not stopped: %w", holder.PID, err)
	}
	state, _ := runstore.In(root).Load(holder.Run)
	switch {
	case holder.Run == "" || state.Run != "" && state.Options.Mode != loop.Full:
		return true, "", nil
	case state.Options.Backlog != "" && state.Options.Worktree != "":
		return true, text.ShellCommand("mam", "queue", "FILE", "--worktree", state.Options.Worktree), nil
	case state.Options.Backlog != "":
		return true, "mam queue FILE", nil
	case state.Options.Worktree != "":
		return true, "mam loop --resume " + runstore.ShortID(state.Run), nil
	}
	return true, "mam loop --resume", nil
}

// NamesRun reports whether the first word of a note is meant as a run. A short word may end an ID by chance.
func NamesRun(root workspace.Root, word string) bool {
	if len(word) < 4 {
		return false
	}
	_, err := runstore.In(root).Find(word)
	return err == nil || unlessShellRun(root, word) == ""
}

// AddNote gives guidance to the next briefs of the run that is going, and to no other.
func AddNote(root workspace.Root, name, note string) error {
	switch _, holder, err := goingLoop(root, name); {
	case err != nil:
		return err
	case holder.Name == "":
		return errors.New("no loop is running; a stopped one takes a note with `mam loop --resume --note TEXT`")
	case holder.Run == "":
		return errors.New("the running loop takes no notes: it is the shell loop, or it is only just starting")
	default:
		return runstore.In(root).AddNote(holder.Run, "", note)
	}
}
