// Package workspace is the control root: its paths, its settings and the locks that keep commands apart.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/base/statefile"
)

// RootVariable names the control root for a bare `mam`, and in every pane.
const RootVariable = "MAM_REAL_ROOT"

// Root is the real path of the folder that MAM is installed in.
type Root struct{ Dir string }

// Find returns the root that MAM_REAL_ROOT names, else the nearest parent that holds .mam/.
func Find() (Root, error) {
	if dir := os.Getenv(RootVariable); dir != "" {
		root, err := At(dir)
		if err != nil {
			return Root{}, fmt.Errorf("%s: %w; point it at the repository, or unset it", RootVariable, err)
		}
		return root, nil
	}
	start, err := RealDir(".")
	if err != nil {
		return Root{}, err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(Root{dir}.State()); err == nil && info.IsDir() {
			return Root{dir}, nil
		}
		if dir == filepath.Dir(dir) {
			return Root{}, fmt.Errorf("MAM is not installed in %s or above it; run `deploy/install.sh DIR` for your repository", start)
		}
	}
}

// At returns the root in dir.
func At(dir string) (Root, error) {
	resolved, err := RealDir(dir)
	return Root{resolved}, err
}

// RealDir is the absolute path of an existing folder, without symbolic links.
func RealDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return filepath.EvalSymlinks(dir)
}

// Prepare makes .mam/ private and ignored by git. It creates the lock files too, so that a refusal changes nothing.
func (r Root) Prepare() error {
	if _, err := os.Stat(r.loopLockFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(r.State("locks"), 0o700); err != nil {
		return err
	}
	if err := os.Chmod(r.State(), 0o700); err != nil {
		return err
	}
	if err := statefile.Write(r.State(".gitignore"), []byte("*\n")); err != nil {
		return err
	}
	for _, path := range []string{r.Lock("registry"), r.updateLockFile(), r.loopLockFile()} {
		file, err := os.OpenFile(path, os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_ = file.Close()
	}
	return nil
}

// State is a path below .mam/.
func (r Root) State(parts ...string) string {
	return filepath.Join(append([]string{r.Dir, ".mam"}, parts...)...)
}

// Lock is the file of a named lock.
func (r Root) Lock(name string) string { return r.State("locks", name+".lock") }

// Registry is the file that lists the agents.
func (r Root) Registry() string { return r.State("agent-sessions.yaml") }

// Jobs is the folder with one folder per job.
func (r Root) Jobs() string { return r.State("jobs") }

// Checkpoint is the file from which a run resumes.
func (r Root) Checkpoint() string { return r.State("loop-checkpoint.json") }

// LoopResult is the file that says how the last run ended.
func (r Root) LoopResult() string { return r.State("loop-result.json") }

// ResetSpec is the file from which a reset goes on.
func (r Root) ResetSpec() string { return r.State("reset-spec.json") }

// Reports is the folder with one folder per run.
func (r Root) Reports() string { return filepath.Join(r.Dir, ".agents", "reports") }

// BriefOverrides is the folder whose templates replace the built-in briefs.
func (r Root) BriefOverrides() string { return filepath.Join(r.Dir, ".agents", "mam", "briefs") }

// Binary is the path by which agents and hooks call mam: the installed one, which outlives an update, else this one.
func (r Root) Binary() (string, error) {
	installed := r.State("bin", "mam")
	if _, err := os.Stat(installed); err == nil {
		return installed, nil
	}
	return os.Executable()
}
