// Package tmux keeps each agent in a tmux session of its own.
package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// Backend is tmux 3.2 or later.
type Backend struct{}

// maxSocketPath is what a socket address holds on macOS, which has the least room.
const maxSocketPath = 103

const installHint = "install tmux 3.2 or later (`sudo apt install tmux` or `brew install tmux`)"

var (
	tooOld     = text.Pattern(`^tmux ([012]\.|3\.[01](\D|$))`)
	insideTmux = text.Pattern(`^(.+),\d+,-?\d+$`)
)

// Name implements mux.Backend.
func (Backend) Name() string { return "tmux" }

// Installed implements mux.Backend.
func (Backend) Installed() error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	version, err := proc.Command{Argv: []string{"tmux", "-V"}}.Output(ctx)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errNotInstalled
	case err != nil:
		return fmt.Errorf("cannot run %w; %s", err, installHint)
	case tooOld().MatchString(version):
		return fmt.Errorf("%s is too old; %s", strings.TrimSpace(version), installHint)
	}
	return nil
}

var errNotInstalled = errors.New("tmux is not on PATH; " + installHint)

// Locate resolves a name as `tmux -L` does.
func (Backend) Locate(name string) (mux.Address, error) {
	if !regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`).MatchString(name) {
		return mux.Address{},
			fault.Usage.Errorf("%q cannot name a tmux server; use letters, digits, '.', '_' and '-'", name)
	}
	socket := filepath.Join(socketBase(), fmt.Sprintf("tmux-%d", os.Getuid()), name)
	if len(socket) > maxSocketPath {
		return mux.Address{},
			fault.Usage.Errorf("the socket path %s is over %d bytes; shorten the server's name or TMUX_TMPDIR",
				socket, maxSocketPath)
	}
	return mux.Address{Name: name, Socket: socket}, nil
}

func socketBase() string {
	for _, dir := range []string{os.Getenv("TMUX_TMPDIR"), "/tmp"} {
		absolute, _ := filepath.Abs(dir)
		if resolved, err := filepath.EvalSymlinks(absolute); dir != "" && err == nil {
			return resolved
		}
	}
	return "/tmp"
}

// Connect implements mux.Backend.
func (Backend) Connect(at mux.Address) mux.Server { return server{at} }

// Caller implements mux.Backend.
func (Backend) Caller() (at mux.Address, paneID string, inside bool) {
	match := insideTmux().FindStringSubmatch(os.Getenv("TMUX"))
	if match == nil {
		return mux.Address{}, "", false
	}
	return mux.Address{Name: filepath.Base(match[1]), Socket: match[1]}, os.Getenv("TMUX_PANE"), true
}

// OwnsVariable implements mux.Backend.
func (Backend) OwnsVariable(name string) bool {
	return slices.Contains([]string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"}, name)
}
