package herdrstandin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const config = `onboarding = false
[update]
version_check = false
manifest_check = false
`

const noResume = "resume_agents_on_restore = false"

// TB is the part of testing.TB that a Site needs.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

func must(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("herdr: %v", err)
	}
}

// Site is one test's own herdr: a configuration, and the servers that run under it.
type Site struct {
	T TB
	// Dir is XDG_CONFIG_HOME. It must be short enough for sockets.
	Dir string
}

// Prepare turns update checks off, and fails the test at its end if any server saw the schema broken.
func (s Site) Prepare() {
	must(s.T, os.MkdirAll(s.Dir, 0o700))
	must(s.T, os.WriteFile(s.config(), []byte(config), 0o600))
	s.T.Cleanup(func() {
		logs, _ := filepath.Glob(s.Server("*").beside(violationsLog))
		for _, log := range append(logs, s.Server("default").beside(violationsLog)) {
			if violations, _ := os.ReadFile(log); len(violations) > 0 {
				s.T.Fatalf("against herdr's schema:\n%s", violations)
			}
		}
	})
}

// ResumeNoAgents makes servers that start from now on restore every pane as a shell. They still remember its
// conversation.
func (s Site) ResumeNoAgents() {
	must(s.T, os.WriteFile(s.config(), []byte(config+"[session]\n"+noResume+"\n"), 0o600))
}

func (s Site) config() string { return filepath.Join(s.Dir, "herdr.toml") }

// Env leads herdr and MAM to this site.
func (s Site) Env() []string {
	return []string{
		"XDG_CONFIG_HOME=" + s.Dir, "HERDR_CONFIG_PATH=" + s.config(),
		"HERDR_BIN=" + os.Getenv("HERDR_BIN"), "HERDR_SCHEMA=" + os.Getenv("HERDR_SCHEMA"),
	}
}

// Server names a server, running or not.
func (s Site) Server(name string) Server {
	if name == "default" {
		return Server{s.T, filepath.Join(s.Dir, "herdr", "herdr.sock")}
	}
	return Server{s.T, filepath.Join(s.Dir, "herdr", "sessions", name, "herdr.sock")}
}

// Server is a person's hands on one server.
type Server struct {
	t      TB
	Socket string
}

func (s Server) beside(file string) string { return place{socket: s.Socket}.beside(file) }

// Running reports whether the server takes connections.
func (s Server) Running() bool { return listens(s.Socket) }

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
	pid := s.PID()
	if pid <= 0 || !s.Running() {
		return
	}
	must(s.t, syscall.Kill(pid, signal))
	for began := time.Now(); alive(pid) || s.Running(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			s.t.Fatalf("herdr: the server at %s does not end", s.Socket)
		}
	}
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

	Label, Name, Agent, Cwd string
}

// Try makes a request.
func (s Server) Try(method string, with Object) (Reply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, _ := json.Marshal(Object{"id": "test", "method": method, "params": with})
	line, err := exchange(ctx, s.Socket, append(request, '\n'))
	var reply struct{ Result *Reply }
	if err = errors.Join(err, json.Unmarshal(line, &reply)); err != nil || reply.Result == nil {
		return Reply{}, errors.Join(fmt.Errorf("%s was answered with %q", method, line), err)
	}
	return *reply.Result, nil
}

// Call makes a request that must succeed.
func (s Server) Call(method string, with Object) Reply {
	s.t.Helper()
	reply, err := s.Try(method, with)
	must(s.t, err)
	return reply
}

// Snapshot asks for everything.
func (s Server) Snapshot() Snapshot {
	s.t.Helper()
	return s.Call("session.snapshot", Object{}).Snapshot
}
