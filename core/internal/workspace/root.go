// Package workspace is the control root: its paths, its settings and the locks that keep commands apart.
package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
)

// RootVariable names the control root for a bare `mam`, and in every pane.
const RootVariable = "MAM_REAL_ROOT"

// TeamFile is the name of the file in the control root that describes the team.
const TeamFile = ".mam.yaml"

// Root is the real path of the folder that a team belongs to, which holds its state in .mam/.
type Root struct{ Dir string }

// Find returns the root that MAM_REAL_ROOT names, else the nearest parent that holds .mam/. From a linked worktree
// that has none, it looks in the repository's other working trees first.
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
	dir, installed := nearest(start, "/", holdsState)
	if tree, found := checkoutAround(start); found && len(dir) < len(tree.top) {
		if root, found := tree.installedInSibling(start); found {
			return root, nil
		}
		// After `git clean -xdf` has deleted the state, a user install must still find the agents that run.
		if root := tree.newRoot(start); !installed && RunsUserBinary() && root.isKnown() {
			return root, nil
		}
	}
	switch {
	case installed:
		return Root{dir}, nil
	case RunsUserBinary():
		return Root{}, fmt.Errorf("there is no team in %s or above it; run `mam up` in a git repository", start)
	}
	return Root{}, fmt.Errorf(
		"MAM is not installed in %s or above it; run `deploy/install.sh DIR` for your repository", start)
}

// FindOrBegin is Find, except that a git repository in which MAM has never run gives the root that it would have.
// It creates nothing.
func FindOrBegin() (Root, error) {
	root, err := Find()
	if err == nil || os.Getenv(RootVariable) != "" {
		return root, err
	}
	start, unreal := RealDir(".")
	if tree, found := checkoutAround(start); unreal == nil && found && tree.isRepository() {
		return tree.newRoot(start), nil
	}
	return root, err
}

// isRepository is false of an empty folder called .git, such as a sandbox leaves in the places that it protects.
func (c checkout) isRepository() bool {
	_, err := os.Stat(filepath.Join(c.common, "HEAD"))
	return err == nil
}

// newRoot is the top of the working tree, unless a clone has brought a team file or the skills for a folder below it.
func (c checkout) newRoot(start string) Root {
	dir, _ := nearest(start, c.top, func(dir string) bool {
		_, noTeam := os.Stat(filepath.Join(dir, TeamFile))
		_, noSkills := os.Stat(filepath.Join(dir, ".agents", "mam", "install.json"))
		return noTeam == nil || noSkills == nil
	})
	return Root{cmp.Or(dir, c.top)}
}

func holdsState(dir string) bool {
	info, err := os.Stat(Root{dir}.State())
	return err == nil && info.IsDir()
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
	if _, err := os.Stat(r.LoopLock().file); !errors.Is(err, fs.ErrNotExist) {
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
	for _, path := range []string{r.Lock("registry"), r.Lock("team"), r.updateLockFile(), r.LoopLock().file} {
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

// Queues is the folder that says how far each backlog has got. It lies in git's own folder, because after `git clean`
// a queue would otherwise repeat the tasks that are committed. A root below the top has a folder of its own there.
func (r Root) Queues() string {
	tree, found := checkoutAround(r.Dir)
	below, err := filepath.Rel(tree.top, r.Dir)
	if !found || err != nil || !tree.isRepository() {
		return r.State("queues")
	}
	return filepath.Join(tree.own, "mam", "queues", "at-"+url.PathEscape(below))
}

// Worktree is the folder in which agents work on a branch of their own.
func (r Root) Worktree(branch string) string {
	return r.State("worktrees", strings.ReplaceAll(branch, "/", "+"))
}

// LoopResult is the file that says how the last run ended.
func (r Root) LoopResult() string { return r.State("loop-result.json") }

// ResetSpec is the file from which a reset goes on.
func (r Root) ResetSpec() string { return r.State("reset-spec.json") }

// Reports is the folder with one folder per run.
func (r Root) Reports() string { return filepath.Join(r.Dir, ".agents", "reports") }

// BriefOverrides is the folder whose templates replace the built-in briefs.
func (r Root) BriefOverrides() string { return filepath.Join(r.Dir, ".agents", "mam", "briefs") }
