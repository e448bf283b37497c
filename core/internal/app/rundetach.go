package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// A detached run is a child that resumes the state which its starter has just saved. It inherits the loop lock, and
// a pipe that it closes once it can be waited for and stopped.
const (
	// DetachedFlag tells `mam loop` that it is such a child.
	DetachedFlag = "detached"
	lockFD       = 3
	starterFD    = 4
)

// DetachedRun is a run that goes on in a process of its own.
type DetachedRun struct {
	Run string `json:"run"`
	PID int    `json:"pid"`
	Log string `json:"log"`
	// Next is the command that waits for it.
	Next string `json:"next"`
}

// DetachRun checks and saves a run, so that its caller hears of any refusal, and leaves the rest to a child.
func (a *App) DetachRun(ctx context.Context, request RunRequest) (DetachedRun, error) {
	run, err := a.openRun(ctx, request)
	if err != nil {
		return DetachedRun{}, err
	}
	for _, other := range run.locks[1:] { // The child takes these itself.
		other.Release()
	}
	detached, err := a.detachChild(run, request.Verbose)
	if err != nil {
		run.locks[0].Release()
	}
	return detached, err
}

func (a *App) detachChild(run *openRun, verbose bool) (detached DetachedRun, err error) {
	detached.Run, detached.Next = run.Record().Run, "mam loop wait"
	log, logPath, err := run.Store.OpenOutput(detached.Run)
	if err != nil {
		return detached, err
	}
	defer log.Close()
	args := []string{"loop", "--resume", "--" + DetachedFlag, fmt.Sprintf("--verbose=%t", verbose)}
	if branch := run.Record().Options.Worktree; branch != "" {
		args = append(args, "--worktree="+branch)
		detached.Next += " " + runstore.ShortID(detached.Run)
	}
	detached.Log = logPath
	detached.PID, _, err = a.startChild(args, log, run.locks[0].File())
	return detached, err
}

// startChild returns once the child has closed its pipe, with what it has written there. lock may be nil.
func (a *App) startChild(args []string, log, lock *os.File) (pid int, said []byte, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	started, starter, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	defer started.Close()
	child := exec.Command(self, args...)
	child.Env = append(os.Environ(), workspace.RootVariable+"="+a.Root.Dir)
	if lock != nil {
		child.Env = append(child.Env, fmt.Sprintf("%s=%d", workspace.LoopLockVariable, lockFD))
	}
	child.Stdout, child.Stderr, child.ExtraFiles = log, log, []*os.File{lock, starter}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(child.Start(), starter.Close()); err != nil {
		return 0, nil, err
	}
	said, _ = io.ReadAll(started)
	return child.Process.Pid, said, nil
}

// RunAsChild is Run for the child of DetachRun. Nobody reads its errors, so one that cannot go on leaves a result too.
func (a *App) RunAsChild(ctx context.Context, request RunRequest) (EndedRun, error) {
	syscall.CloseOnExec(starterFD)
	run, err := a.openRun(ctx, request)
	if err != nil {
		result := runstore.Result{Outcome: loop.Failed, Exit: fault.ExitCode(err), Cause: err.Error(), Resumable: true}
		store := a.runs().OfWorktree(request.Settings.Over(loop.Options{}).Worktree)
		if state, unread := store.Current(loop.Full); unread == nil {
			result.Run, result.Rounds = state.Run, state.Iteration
		}
		a.saveResult(store, result)
		a.notifyEnd(ctx, result)
		return EndedRun{}, err
	}
	_ = syscall.Close(starterFD)
	return a.drive(ctx, run, request), nil
}
