package app

import (
	"context"
	"os"
	"strings"
	"time"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/verify"
	"multi-agent-mux/core/internal/workspace"
)

// These functions are the plumbing that the shell loop calls mam for while it runs, besides snapshots and jobs.

// VerifyForShellLoop runs a verify command as the Go loop does, with its log among the shell loop's files.
func (a *App) VerifyForShellLoop(ctx context.Context, command, dir string, limit time.Duration) (verify.Result, error) {
	log := a.runs().ShellFile(runstore.VerifyLog)
	if err := os.RemoveAll(log); err != nil { // Earlier jobs may have links to the old log.
		return verify.Result{}, err
	}
	a.user.Notef("verify started: %s", command)
	result, err := verify.Run(ctx, command, dir, log, limit)
	if err == nil && result.Passed {
		a.user.Notef("verify passed")
	} else if err == nil {
		a.user.Notef("verify failed: %s", result.Cause)
	}
	return result, err
}

// EnterShellRun readies the reports of a run of the shell loop for export, makes that run the latest one, and
// returns its sequence number.
func EnterShellRun(ctx context.Context, root workspace.Root, run string) (int, error) {
	store := runstore.In(root)
	if err := store.PrepareShellExport(); err != nil {
		return 0, err
	}
	return store.Enter(ctx, run)
}

// SaveShellResult keeps the result of an exported run for `mam loop wait`. The shell loop still holds the lock.
func SaveShellResult(root workspace.Root, name string) error {
	store := runstore.In(root)
	run, err := store.Find(name)
	if err != nil {
		return err
	}
	return store.SaveResult(store.ResultOf(run.Record))
}

// EndShellRun sends the notification of an exported run, and returns that run.
func (a *App) EndShellRun(ctx context.Context, name string) (EndedRun, error) {
	run, err := a.runs().Find(name)
	if err != nil {
		return EndedRun{}, err
	}
	ended := endedRun(a.runs(), run.Record)
	a.notifyEnd(ctx, ended.Result)
	return ended, nil
}

// goingShellRun is how far the shell loop has got, if it is running. Such a run has no state for Store.Find.
func goingShellRun(root workspace.Root) (run loop.Record, going bool) {
	if holder, _ := root.LoopLock().Holder(); holder.Name != workspace.HolderLoop || holder.Run != "" {
		return run, false
	}
	return runstore.In(root).ShellProgress()
}

// unlessShellRun empties a name that is the going shell run's, since that run is the one that no name stands for.
func unlessShellRun(root workspace.Root, name string) string {
	if run, going := goingShellRun(root); going &&
		(strings.HasPrefix(run.Run, name) || strings.HasSuffix(run.Run, name)) {
		return ""
	}
	return name
}
