// Package herdr keeps panes in herdr, through its socket API.
package herdr

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/mux"
)

const (
	executable = "herdr"
	// unnamed is what herdr calls the server that runs without --session.
	unnamed    = "default"
	socketFile = "herdr.sock"
	namedDir   = "sessions"
)

// Backend is herdr.
type Backend struct{}

// Name implements mux.Backend.
func (Backend) Name() string { return executable }

// Installed implements mux.Backend.
func (Backend) Installed() error {
	if _, err := exec.LookPath(executable); err != nil {
		return errors.New("herdr is not on PATH; install herdr " + oldestVersion + " or later, or set MAM_MUX=tmux")
	}
	return nil
}

// Locate follows herdr's own rules for names and paths.
func (Backend) Locate(name string) (mux.Address, error) {
	if !validServerName(name) {
		return mux.Address{}, fault.Usage.Errorf(
			"%q cannot name a herdr server; use 1 to 64 ASCII letters, digits, '.', '_' or '-'", name)
	}
	socket := standardSocket(name, os.Getenv)
	if !filepath.IsAbs(socket) {
		return mux.Address{}, errors.New("cannot find herdr's folder; set HOME or XDG_CONFIG_HOME to an absolute path")
	}
	if limit := len(syscall.RawSockaddrUnix{}.Path); len(socket)+len("-client") >= limit {
		return mux.Address{}, fmt.Errorf(
			"%s is too long for a socket; choose a shorter server name or XDG_CONFIG_HOME", socket)
	}
	return mux.Address{Name: name, Socket: socket}, nil
}

func validServerName(name string) bool {
	foreign := func(r rune) bool { return !isPlain(r) && r != '.' && (r < 'A' || r > 'Z') }
	return name != "" && name != "." && name != ".." && len(name) <= 64 && !strings.ContainsFunc(name, foreign)
}

func standardSocket(name string, getenv func(string) string) string {
	config := getenv("XDG_CONFIG_HOME")
	if config == "" {
		config = filepath.Join(getenv("HOME"), ".config")
	}
	if name == unnamed {
		return filepath.Join(config, executable, socketFile)
	}
	return filepath.Join(config, executable, namedDir, name, socketFile)
}

// Connect implements mux.Backend.
func (Backend) Connect(at mux.Address) mux.Server { return server{at} }

// Caller trusts the socket over HERDR_SESSION, as herdr does.
func (Backend) Caller() (mux.Address, string, bool) {
	socket, paneID := os.Getenv("HERDR_SOCKET_PATH"), os.Getenv("HERDR_PANE_ID")
	if socket == "" || paneID == "" {
		return mux.Address{}, "", false
	}
	at := mux.Address{Name: unnamed, Socket: socket}
	folder, name := filepath.Dir(socket), os.Getenv("HERDR_SESSION")
	if filepath.Base(filepath.Dir(folder)) == namedDir {
		at.Name = filepath.Base(folder)
	} else if validServerName(name) && socket != standardSocket(unnamed, os.Getenv) {
		at.Name = name
	}
	return at, paneID, true
}

var paneVariables = []string{
	"HERDR_ENV", "HERDR_PANE_ID", "HERDR_PANE_RUNTIME_ID", "HERDR_TAB_ID", "HERDR_WORKSPACE_ID", "HERDR_SESSION",
	"HERDR_SOCKET_PATH", "HERDR_CLIENT_SOCKET_PATH", "HERDR_BIN_PATH", "HERDR_STARTUP_CWD", kindVariable,
	"TERM", "COLORTERM",
}

// OwnsVariable is false of the user's settings, such as HERDR_CONFIG_PATH, so that agents inherit them.
func (Backend) OwnsVariable(name string) bool {
	return slices.Contains(paneVariables, name) || strings.HasPrefix(name, "HERDR_ACTIVE_")
}
