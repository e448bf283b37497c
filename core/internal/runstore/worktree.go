package runstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/workspace"
)

// OfWorktree is the store for the runs of `--worktree BRANCH`, or with no branch for all others. The runs are the
// same. Only the lock and the loose files differ: the checkpoint, the last result and the log.
func (s Store) OfWorktree(branch string) Store { return Store{s.root, branch} }

// Dir is the working tree whose lock stands for the loose files.
func (s Store) Dir() string {
	if s.branch == "" {
		return s.root.Dir
	}
	return s.root.Worktree(s.branch)
}

// Lock must be held to change the loose files.
func (s Store) Lock() workspace.TreeLock { return s.root.TreeLock(s.Dir()) }

func (s Store) loose(name string) string {
	if s.branch == "" {
		return s.root.State(name)
	}
	return s.root.State("worktree-runs", filepath.Base(s.Dir()), name)
}

// RemoveLooseFiles is for a worktree that has been removed.
func (s Store) RemoveLooseFiles() error {
	if s.branch == "" {
		return nil
	}
	return os.RemoveAll(s.loose(""))
}

const (
	setupFilesName    = "setup-files.json"
	setupFilesVersion = 1
)

type setupFiles struct {
	Version int      `json:"version"`
	Files   []string `json:"files"`
}

// SetupFiles lists what the set-up command left uncommitted in the worktree. Only the first call asks list.
func (s Store) SetupFiles(list func() ([]string, error)) ([]string, error) {
	path, kept := s.loose(setupFilesName), setupFiles{Version: setupFilesVersion}
	err := statefile.ReadJSON(path, setupFilesVersion, &kept)
	if errors.Is(err, fs.ErrNotExist) {
		if kept.Files, err = list(); err == nil {
			err = writeJSON(path, kept)
		}
	}
	return kept.Files, err
}

// ForgetSetupFiles is for a worktree that is made anew.
func (s Store) ForgetSetupFiles() { _ = os.Remove(s.loose(setupFilesName)) }

// writeJSON makes the file's folder too.
func writeJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return statefile.WriteError(path, err)
	}
	return statefile.WriteJSON(path, value)
}
