// Package sandbox says what an agent's commands may write, read and reach. Each kind puts that in its CLI's terms,
// and a CLI without a sandbox of its own gets a shell that runs in bubblewrap.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/registry"
)

// Access is what a command may do with a file, or with a folder and all that is in it.
type Access int

// A Secret can be neither read nor written.
const (
	ReadOnly Access = iota
	Writable
	Secret
)

// Policy is the sandbox of one agent at the level read-only or workspace.
type Policy struct {
	// Access is keyed by real paths, which need not exist. The longest path that holds a file decides, and a file
	// that none holds is ReadOnly.
	Access  map[string]Access
	Network registry.Network
	// Env holds the NAME=value entries without which ordinary tools fail in the sandbox.
	Env []string
	// Temporary lists those of the writable folders that are the system's, for temporary files.
	Temporary []string
	// Sockets lists those of the secrets that only a command with Unix sockets could use.
	Sockets []string
}

// For makes the policy of an agent that is about to start. It creates the caches and the protected folders that are
// missing, since a sandbox can set the access only of what exists.
func For(ctx context.Context, launch agent.Launch) (Policy, error) {
	p := Policy{Access: map[string]Access{}, Network: launch.Settings.Network}
	p.set(Writable, temporaryFolders(launch)...)
	p.Temporary = p.Paths(Writable)
	p.set(ReadOnly, home(launch)) // which may lie in a temporary folder
	p.set(Writable, makeCaches(launch)...)
	p.set(ReadOnly, programCaches(launch)...)
	err := p.addRepository(ctx, launch)
	p.addSecrets(launch)
	for _, socket := range sockets(launch) {
		p.Sockets = append(p.Sockets, realPath(socket))
	}
	p.set(Writable, launch.WritableFolders()...)
	p.protect(launch.Mam)
	// A commit could not be signed, since the keys are secret.
	p.Env = GitSetting(launch.Env, "commit.gpgSign", "false")
	if launch.Settings.Permissions == registry.ReadOnly {
		// Cargo runs no test without writing to its target folder, which is otherwise in the tree. It goes by the
		// files' times, so in a folder that two clones shared it could run the tests that were built from the other.
		own := fmt.Sprintf("%s-%08x", launch.Name, crc32.ChecksumIEEE([]byte(launch.Pane.Cwd)))
		p.Env = append(p.Env, "CARGO_TARGET_DIR="+filepath.Join(cacheHome(launch), "mam-cargo-target", own))
	}
	return p, err
}

func (p Policy) set(access Access, paths ...string) {
	for _, path := range paths {
		// People switch off hooks or a file with a link to /dev/null, which every command must be able to write.
		if filepath.IsAbs(path) && realPath(path) != os.DevNull {
			p.Access[realPath(path)] = access
		}
	}
}

// protect keeps mam from being replaced where it lies in a writable folder, since it also runs outside the sandbox.
func (p Policy) protect(binary string) {
	if filepath.IsAbs(binary) && p.Of(realPath(binary)) == Writable {
		p.set(ReadOnly, binary)
	}
}

// addRepository lets a creator edit, commit and report. It keeps from every agent what later runs outside the
// sandbox or decides an approval: git's hooks and settings, and MAM's own files.
func (p Policy) addRepository(ctx context.Context, launch agent.Launch) error {
	state := filepath.Dir(launch.JobsDir)
	root := filepath.Dir(state)
	git, notInRepository := changes.FoldersOf(ctx, launch.Pane.Cwd)
	p.set(ReadOnly, root, git.Top, git.Common, launch.Pane.Cwd)
	if launch.Settings.Permissions == registry.ReadOnly {
		return nil
	}
	p.set(Writable, launch.Pane.Cwd, launch.JobsDir)
	p.set(ReadOnly, state, filepath.Join(root, ".mam.env"), filepath.Join(root, ".agents", "reports"))
	p.set(ReadOnly, agent.Glob(root, ".agents/skills/multi-agent-mux-*", ".agents/skills/lib.sh")...)
	if notInRepository != nil {
		return nil
	}
	// In a worktree, .git is a file that says where the settings are. In the main tree, the next line undoes this.
	p.set(ReadOnly, filepath.Join(git.Top, ".git"))
	p.set(Writable, git.Common, git.Own)
	p.set(ReadOnly, git.Hooks, filepath.Join(git.Common, "config"), filepath.Join(git.Own, "config.worktree"))
	p.set(ReadOnly, agent.Glob(git.Own, "commondir", "gitdir", "modules/*/config", "modules/*/hooks")...)
	protected := []string{filepath.Join(git.Own, "mam")}
	for _, name := range []string{"hooks", "info", "mam", "worktrees"} {
		protected = append(protected, filepath.Join(git.Common, name))
	}
	p.set(ReadOnly, protected...)
	var failures []error
	for _, folder := range protected {
		failures = append(failures, os.MkdirAll(folder, 0o777))
	}
	return errors.Join(failures...)
}

// addSecrets leaves out a folder that holds the agent's work, which it could not do otherwise.
func (p Policy) addSecrets(launch agent.Launch) {
	for _, secret := range slices.Concat(credentials(launch), sockets(launch)) {
		if !Holds(realPath(secret), realPath(launch.Pane.Cwd)) {
			p.set(Secret, secret)
		}
	}
}

// Paths lists the paths with one of the given accesses, each folder before what is in it.
func (p Policy) Paths(accesses ...Access) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.Access)), func(path string) bool {
		return !slices.Contains(accesses, p.Access[path])
	})
}

// Of is the access to a real path.
func (p Policy) Of(path string) Access {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if access, set := p.Access[path]; set {
			return access
		}
	}
	return p.Access[path]
}

// Existing keeps the paths that exist. A CLI's sandbox may put an empty file in the place of any other.
func Existing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// Holds reports whether path is folder or lies in it.
func Holds(folder, path string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// realPath resolves the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}
