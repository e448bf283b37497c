package herdrstandin

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"
)

const config = `onboarding = false
[update]
version_check = false
manifest_check = false
`

// Site is one test's own herdr: an executable, a configuration, and the servers that run under it.
type Site struct {
	t   testing.TB
	dir string
}

// NewSite stops its servers when the test ends, and fails the test if any of them saw the schema broken.
func NewSite(t testing.TB) Site {
	dir, err := os.MkdirTemp("/tmp", "herdr") // short enough for a socket
	assert.NilError(t, err)
	s := Site{t, dir}
	assert.NilError(t, os.WriteFile(filepath.Join(dir, "config.toml"), []byte(config), 0o600))
	t.Cleanup(func() {
		servers, _ := filepath.Glob(s.Server("*").beside(pidFile))
		for _, file := range append(servers, s.Server("default").beside(pidFile)) {
			server := Server{t, filepath.Join(filepath.Dir(file), "herdr.sock")}
			server.Stop()
			violations, _ := os.ReadFile(server.beside(violationsLog))
			assert.Check(t, len(violations) == 0, "against herdr's schema:\n%s", violations)
		}
		assert.Check(t, os.RemoveAll(dir))
	})
	return s
}

// Link puts `herdr` into a folder. The test binary must call RunIfCalled.
func Link(folder string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return os.Symlink(self, filepath.Join(folder, "herdr"))
}

// Env leads herdr and MAM to this site.
func (s Site) Env() []string {
	return []string{
		"XDG_CONFIG_HOME=" + s.dir, "HERDR_CONFIG_PATH=" + filepath.Join(s.dir, "config.toml"),
		"HERDR_BIN=" + os.Getenv("HERDR_BIN"), "HERDR_SCHEMA=" + os.Getenv("HERDR_SCHEMA"),
	}
}

// Server names a server, running or not.
func (s Site) Server(name string) Server {
	if name == "default" {
		return Server{s.t, filepath.Join(s.dir, "herdr", "herdr.sock")}
	}
	return Server{s.t, filepath.Join(s.dir, "herdr", "sessions", name, "herdr.sock")}
}

// Server is a person's hands on one server.
type Server struct {
	t      testing.TB
	Socket string
}

func (s Server) beside(file string) string { return place{socket: s.Socket}.beside(file) }

// Running reports whether the server takes connections.
func (s Server) Running() bool {
	conn, err := net.Dial("unix", s.Socket)
	return err == nil && conn.Close() == nil
}

// PID is the process of the server that was started last.
func (s Server) PID() int {
	data, _ := os.ReadFile(s.beside(pidFile))
	pid, _ := strconv.Atoi(string(data))
	return pid
}

// Stop lets the server save its layout and end its panes.
func (s Server) Stop() { s.end(syscall.SIGTERM) }

// Crash leaves the socket file and the last saved layout behind.
func (s Server) Crash() { s.end(syscall.SIGKILL) }

func (s Server) end(signal syscall.Signal) {
	if !s.Running() {
		return
	}
	pid := s.PID()
	assert.Assert(s.t, pid > 0)
	assert.NilError(s.t, syscall.Kill(pid, signal))
	poll.WaitOn(s.t, func(poll.LogT) poll.Result {
		if alive(pid) || s.Running() {
			return poll.Continue("the server is still there")
		}
		return poll.Success()
	}, poll.WithTimeout(time.Minute), poll.WithDelay(10*time.Millisecond))
}

// Reply is what tests read of a reply.
type Reply struct {
	Snapshot Snapshot
	RootPane Pane `json:"root_pane"`
	Agent    Pane
	Read     struct{ Text string }
}

// Snapshot is all that a server holds.
type Snapshot struct {
	Workspaces, Panes, Agents []Pane
}

// Pane describes a pane, an agent or a workspace.
type Pane struct {
	ID           string `json:"pane_id"`
	TerminalID   string `json:"terminal_id"`
	WorkspaceID  string `json:"workspace_id"`
	DisplayAgent string `json:"display_agent"`
	Status       string `json:"agent_status"`

	Label, Name, Agent string
}

// Call makes a request that must succeed.
func (s Server) Call(method string, with Object) Reply {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, err := json.Marshal(Object{"id": "test", "method": method, "params": with})
	assert.NilError(s.t, err)
	line, err := exchange(ctx, s.Socket, append(request, '\n'))
	assert.NilError(s.t, err, method)
	var reply struct{ Result *Reply }
	assert.NilError(s.t, json.Unmarshal(line, &reply))
	assert.Assert(s.t, reply.Result != nil, "%s: %s", method, line)
	return *reply.Result
}

// Snapshot asks for everything.
func (s Server) Snapshot() Snapshot {
	s.t.Helper()
	return s.Call("session.snapshot", Object{}).Snapshot
}
