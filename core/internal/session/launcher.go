package session

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/backends"
)

// A pane starts as `mam pane SOCKET`. That launcher tells who it is, is told what to become, and execs it.
// So the agent's environment is on no command line and no disk, and no agent runs before its row is written.

const handshakePatience = time.Minute

type orders struct {
	Path string
	Argv []string
	// Env is in bytes, since JSON strings cannot carry what is not UTF-8.
	Env [][]byte
	Dir string
}

// handshake is the side of `mam create`.
type handshake struct {
	listener *net.UnixListener
	launcher net.Conn
}

func listenForLauncher() (*handshake, error) {
	dir, err := os.MkdirTemp("/tmp", "mam-pane.") // TMPDIR may be longer than a socket's path can be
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
	deadline := time.Now().Add(handshakePatience)
	_ = h.listener.SetDeadline(deadline)
	if h.launcher, err = h.listener.Accept(); err != nil {
		return id, fmt.Errorf("the new pane did not start mam: %w", err)
	}
	_ = h.launcher.SetDeadline(deadline)
	return id, json.NewDecoder(h.launcher).Decode(&id)
}

func (h *handshake) order(path string, argv, env []string, dir string) error {
	given := orders{Path: path, Argv: argv, Dir: dir}
	for _, entry := range env {
		given.Env = append(given.Env, []byte(entry))
	}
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
	return fmt.Errorf("cannot run %s: %w", given.Path, syscall.Exec(given.Path, given.Argv, overlay(paneEnv, env)))
}

func fetchOrders(socket string) (given orders, err error) {
	creator, err := net.Dial("unix", socket)
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(socket) // a creator that is killed cannot clean up
		_ = os.Remove(filepath.Dir(socket))
	}
	if err != nil {
		return given, err
	}
	defer creator.Close()
	self, err := proc.Identify(os.Getpid())
	if err == nil {
		err = json.NewEncoder(creator).Encode(self)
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
