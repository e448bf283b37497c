package sandbox

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

//go:embed enclose.sh
var encloseScript string

// realBash is where an enclosed CLI's shell finds bash itself.
const realBash = "/dev/mam/bash"

// enclosure keeps the network and the desktop's key ring, which a CLI needs to reach its model and to log in.
func enclosure() []string {
	return strings.Fields("bwrap --unshare-user --die-with-parent --ro-bind / / --dev /dev --bind /proc /proc")
}

// ProbeEnclosure is Probe for Enclose, which needs one bubblewrap to run inside another.
func ProbeEnclosure(ctx context.Context) error {
	if err := Probe(ctx); err != nil {
		return err
	}
	return Try(ctx, proc.Command{Argv: append(enclosure(), strings.Fields(probeCommand)...)})
}

// Needs are what an enclosed CLI gets beyond the policy, and none of its commands may change.
type Needs struct {
	// Own are the folders that it writes to, and Logins the credentials of other tools that it reads.
	Own, Logins []string
	// Replaced maps a path at which the CLI looks for settings to the one that it is shown there.
	Replaced map[string]string
}

// Enclose returns the command that goes before a CLI which has no setting for its shell, and need not ask before it
// acts. The CLI's own tools then write and read as the policy says, and bash is the shell of WriteShell, by whichever
// path the CLI starts it.
func (p Policy) Enclose(in agent.Instance, needs Needs) ([]string, error) {
	shells, err := bashPaths()
	if err != nil {
		return nil, err
	}
	outer := Policy{Access: maps.Clone(p.Access)}
	outer.set(ReadOnly, Existing(needs.Logins)...)
	for _, folder := range needs.Own {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
		folder = realPath(folder)
		maps.DeleteFunc(outer.Access, func(path string, access Access) bool {
			return access == Secret && Holds(folder, path)
		})
		outer.set(Writable, folder)
		if p.Of(folder) == Writable {
			p.set(ReadOnly, folder)
		}
	}

	// Inside a command, bash is itself again.
	var uncover []string
	for _, shell := range shells {
		uncover = append(uncover, "options+=("+text.ShellCommand("--ro-bind", realBash, shell)+")")
	}
	confined, err := p.writeShell(in, uncover)
	if err != nil {
		return nil, err
	}
	cover := filepath.Join(filepath.Dir(confined), "cover")
	script := strings.Replace(encloseScript, "CONFINED_SHELL", text.ShellCommand(confined), 1)
	if err := errors.Join(statefile.Write(cover, []byte(script)), os.Chmod(cover, 0o700)); err != nil {
		return nil, err
	}
	argv := slices.Concat(enclosure(), outer.mounts(), []string{"--ro-bind", shells[0], realBash})
	for path, shown := range needs.Replaced {
		argv = append(argv, "--ro-bind", shown, realPath(path))
	}
	for _, shell := range shells {
		argv = append(argv, "--ro-bind", cover, shell)
	}
	return append(argv, "--setenv", "SHELL", shells[0], "--"), nil
}

// bashPaths lists each bash that a CLI might start, the one on PATH first.
func bashPaths() ([]string, error) {
	onPath, err := exec.LookPath("bash")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, path := range Existing([]string{onPath, "/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"}) {
		if path = realPath(path); !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// AccessTo is the access to an absolute path that may lead through links. A link to nowhere gives none, since a write
// would create its target.
func (p Policy) AccessTo(path string) Access {
	path = realPath(path)
	if _, err := os.Readlink(path); err == nil {
		return Secret
	}
	return p.Of(path)
}

// mounts are the options that make bubblewrap apply the policy to the paths that exist now.
func (p Policy) mounts() (options []string) {
	for _, path := range p.Paths(ReadOnly, Writable, Secret) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case p.Access[path] == Writable:
			options = append(options, "--bind-try", path, path)
		case p.Access[path] == ReadOnly:
			options = append(options, "--ro-bind-try", path, path)
		case info.IsDir():
			options = append(options, "--tmpfs", path)
		default:
			options = append(options, "--ro-bind", os.DevNull, path)
		}
	}
	return options
}
