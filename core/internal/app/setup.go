package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/verify"
)

const setupVersion = 1

// setupRecord is written once a folder's set-up command has passed, so one that failed or was killed runs again.
type setupRecord struct {
	Version int    `json:"version"`
	Command string `json:"command"`
}

// folderPreparer prepares each folder once, however many members ask for it at the same time.
type folderPreparer struct {
	app     *App
	folders sync.Map
}

// prepare makes the member's worktree, if it has one, and runs its set-up command.
func (p *folderPreparer) prepare(ctx context.Context, member Member) error {
	dir, branch := member.Row.Pane.Cwd, member.Row.Settings.Worktree
	if branch != "" {
		dir = p.app.Root.Worktree(branch)
	}
	once, _ := p.folders.LoadOrStore(dir, sync.OnceValue(func() error {
		var err error
		if branch != "" {
			_, err = p.app.addWorktree(ctx, p.app.Root.Dir, branch, dir)
		}
		if err != nil || member.Setup == "" {
			return err
		}
		return p.app.setUp(ctx, member.Setup, dir)
	}))
	return once.(func() error)()
}

// addWorktree makes sure that a branch has its worktree in dir, and reports whether this call has made it.
func (a *App) addWorktree(ctx context.Context, repository, branch, dir string) (made bool, err error) {
	held, err := a.lockGit(ctx)
	if err != nil {
		return false, err
	}
	defer held.Release()
	_, missing := os.Stat(dir)
	if missing != nil {
		a.ForgetSetup(dir)
	}
	if err := changes.AddWorktree(ctx, repository, branch, dir); err != nil || missing == nil {
		return false, err
	}
	// An agent can work in a worktree without its submodules.
	if err := changes.FillSubmodules(ctx, repository, dir); err != nil {
		a.Team.Notef("warning: %v", err)
	}
	return true, nil
}

// ForgetSetup has the set-up command run again in dir. Call it when the folder is made anew or removed.
func (a *App) ForgetSetup(dir string) { _ = os.Remove(a.setupFile(dir, ".json")) }

func (a *App) setupFile(dir, extension string) string {
	return a.Root.State("setup", filepath.Base(dir)+extension)
}

// setUp runs the command in dir, unless it has passed there already.
func (a *App) setUp(ctx context.Context, command, dir string) error {
	var done setupRecord
	record := a.setupFile(dir, ".json")
	if err := statefile.ReadJSON(record, setupVersion, &done); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if done.Command == command {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(record), 0o700); err != nil {
		return err
	}
	a.user.Notef("setting up %s: %s", dir, command)
	log := a.setupFile(dir, ".log")
	result, err := verify.RunCommand(ctx, verify.Command(command, dir), log, delegation.DefaultTimeout)
	if err != nil {
		return err
	}
	if !result.Passed {
		return fmt.Errorf("the set-up command failed (%s); its output is in %s", result.Cause, log)
	}
	return statefile.WriteJSON(record, setupRecord{setupVersion, command})
}
