package session

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/backends"
)

// A pane starts as `mam pane SOCKET`, the launcher. It sends its process ID over the socket, receives the agent's
// command and environment, and replaces itself with the agent. The environment is thus on no command line and no
// disk, and no agent runs before its row is written.

const handshakeTimeout = time.Minute

type orders struct {
	Path string
	Argv []string
	// Env is in bytes, since JSON strings cannot carry what is not UTF-8.
	Env [][]byte
	Dir string
	// Settings are the caller's. The pane's own come from whoever started the shared server.
	Settings proc.Settings
}

// greeting is what the launcher says first.
type greeting struct {
	proc.ID
	Settings proc.Settings
}

// handshake is the side of `mam create`.
type handshake struct {
	listener *net.UnixListener
	launcher net.Conn
	// caller and pane are the process settings of this command, and those that the launcher started with.
	caller, pane proc.Settings
}

func listenForLauncher() (*handshake, error) {
	dir, err := os.MkdirTemp("/tmp", "mam-pane.") // TMPDIR may be too long for a socket's path.
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "socket"), Net: "unix"})
	if err != nil {
		_ = os.Remove(dir)
		return nil, err
	}
	return &handshake{listener: listener}, nil
}

func (h *handshake) socket() string { return h.listener.Addr().String() }

func (h *handshake) greet() (id proc.ID, err error) {
	// This comes first, because the launcher is still starting.
	if h.caller, err = callerSettings(); err != nil {
		return id, err
	}
	deadline := time.Now().Add(handshakeTimeout)
	_ = h.listener.SetDeadline(deadline)
	if h.launcher, err = h.listener.Accept(); err != nil {
		return id, fmt.Errorf("the new pane did not start mam: %w", err)
	}
	_ = h.launcher.SetDeadline(deadline)
	var said greeting
	if err := json.NewDecoder(h.launcher).Decode(&said); err != nil {
		return id, err
	}
	h.pane = said.Settings
	return said.ID, nil
}

var callerSettings = sync.OnceValues(func() (proc.Settings, error) {
	return proc.InheritedSettings(context.Background())
})

// shortfall is a warning if the server's hard limits keep the agent from having the caller's settings.
func (h *handshake) shortfall() string {
	names := h.caller.OutOfReach(h.pane)
	if len(names) == 0 || os.Geteuid() == 0 {
		return ""
	}
	return fmt.Sprintf("its multiplexer server was started with a stricter %s than yours, which only root can lift; "+
		"start the agent on another with --server NAME", strings.Join(names, ", "))
}

func (h *handshake) order(r recipe, dir string) error {
	given := orders{Path: r.path, Argv: r.Argv, Dir: dir, Settings: h.caller}
	for _, entry := range r.Env {
		given.Env = append(given.Env, []byte(entry))
	}
	_ = h.launcher.SetDeadline(time.Now().Add(handshakeTimeout)) // An agent on standby may have waited for long.
	return json.NewEncoder(h.launcher).Encode(given)
}

func (h *handshake) close() {
	if h.launcher != nil {
		_ = h.launcher.Close()
	}
	_ = h.listener.Close()
	_ = os.Remove(filepath.Dir(h.socket()))
}

// BecomeAgent is the pane's side. It returns only on failure.
func BecomeAgent(ctx context.Context, socket string) error {
	given, err := fetchOrders(socket)
	if err != nil {
		closeOwnPane(ctx)
		return fmt.Errorf("the command that opened this pane is gone: %w", err)
	}
	var env []string
	for _, entry := range given.Env {
		env = append(env, string(entry))
	}
	paneEnv := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !describesPane(entry) })
	if err := os.Chdir(given.Dir); err != nil {
		return err
	}
	err = given.Settings.Exec(given.Path, given.Argv, overlay(paneEnv, env))
	return fmt.Errorf("cannot run %s: %w", given.Path, err)
}

func fetchOrders(socket string) (given orders, err error) {
	creator, err := net.Dial("unix", socket)
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(socket) // The other side cannot clean up if it has been killed.
		_ = os.Remove(filepath.Dir(socket))
	}
	if err != nil {
		return given, err
	}
	defer creator.Close()
	self, err := proc.Identify(os.Getpid())
	if err == nil {
		err = json.NewEncoder(creator).Encode(greeting{self, proc.CurrentLimits()})
	}
	if err == nil {
		err = json.NewDecoder(creator).Decode(&given)
	}
	return given, err
}

// closeOwnPane keeps a killed create from leaving a pane that no row knows.
func closeOwnPane(ctx context.Context) {
	for _, backend := range backends.All() {
		at, paneID, inside := backend.Caller()
		if !inside {
			continue
		}
		server := backend.Connect(at)
		panes, _ := server.Panes(ctx)
		if i := slices.IndexFunc(panes, func(pane mux.Pane) bool { return pane.ID == paneID }); i >= 0 {
			_ = server.Close(ctx, panes[i])
		}
	}
}
