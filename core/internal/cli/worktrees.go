package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
)

const setupVersion = 1

// setupRecord is written once a worktree's set-up command has passed, so one that failed or was killed runs again.
type setupRecord struct {
	Version int    `json:"version"`
	Command string `json:"command"`
}

// worktrees prepares each branch once, however many members ask for it at a time.
type worktrees struct {
	// git cannot add two worktrees at once.
	git      sync.Mutex
	branches sync.Map
}

func (w *worktrees) prepare(ctx context.Context, team *session.Team, branch, setup string) error {
	once, _ := w.branches.LoadOrStore(branch, sync.OnceValue(func() error {
		dir := worktreeDir(team.Root, branch)
		stem := team.Root.State("setup", filepath.Base(dir))
		if _, missing := os.Stat(dir); missing != nil {
			_ = os.Remove(stem + ".json")
		}
		w.git.Lock()
		err := changes.AddWorktree(ctx, team.Root.Dir, branch, dir)
		w.git.Unlock()
		if err != nil || setup == "" {
			return err
		}
		return setUp(ctx, team, setup, dir, stem)
	}))
	return once.(func() error)()
}

// setUp keeps its record and its log at stem.
func setUp(ctx context.Context, team *session.Team, command, dir, stem string) error {
	var done setupRecord
	if err := statefile.ReadJSON(stem+".json", setupVersion, &done); err != nil && !errors.Is(err, fs.ErrNotExist) || done.Command == command {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(stem), 0o700); err != nil {
		return err
	}
	log, err := os.Create(stem + ".log")
	if err != nil {
		return err
	}
	defer log.Close()
	team.Notef("setting up %s: %s", dir, command)
	if err := proc.Shell(command, dir).Supervise(ctx, delegation.DefaultTimeout, log); err != nil {
		return fmt.Errorf("the set-up command failed (%w); its output is in %s", err, log.Name())
	}
	return statefile.WriteJSON(stem+".json", setupRecord{setupVersion, command})
}
