// Package mux is the pane interface that every terminal multiplexer implements.
package mux

import (
	"context"
	"errors"
)

var (
	// ErrNoServer means that nothing listens at the server's socket. A server that hangs is another error.
	ErrNoServer = errors.New("the multiplexer server is not running")
	// ErrPaneGone means that the pane is closed or dead, or that its ID now belongs to another pane.
	ErrPaneGone = errors.New("the pane is gone")
)

// Backend is one multiplexer.
type Backend interface {
	// Name is also the name of its executable.
	Name() string
	// Installed returns an error with the remedy when the multiplexer cannot be run.
	Installed() error
	// Locate checks a server's name and says where that server listens, whether or not it runs.
	Locate(name string) (Address, error)
	// Connect does no I/O.
	Connect(Address) Server
	// Caller finds the pane that this process sits in, from the environment alone.
	Caller() (at Address, paneID string, inside bool)
	// OwnsVariable reports whether an environment variable describes a pane, and so must not reach another pane.
	OwnsVariable(name string) bool
}

// Address keeps the socket beside the name, because the name alone resolves differently in another environment.
type Address struct {
	Name   string
	Socket string
}

// Server is one multiplexer server. No call waits for ever on a server that does not answer.
// Read, Send and Close check the pane's Mark first and never touch a pane that has another.
type Server interface {
	// Open starts the server if need be, and runs spec.Argv in a new pane.
	// The pane's last screen stays readable after the program exits.
	Open(ctx context.Context, spec Spec) (Pane, error)
	// Panes lists every pane, in one call to the server.
	Panes(ctx context.Context) ([]Pane, error)
	Read(ctx context.Context, pane Pane) (Screen, error)
	// Send pastes text, if there is any, and then presses the keys.
	Send(ctx context.Context, pane Pane, text string, keys ...Key) error
	// Close succeeds when the pane or the server is already gone.
	Close(ctx context.Context, pane Pane) error
	// AttachCommand is the argv that shows the pane to a person.
	AttachCommand(pane Pane) []string
}

// TurnWaiter is a Server that follows agents' turns by itself. What it reports wakes the job's watcher, and is kept
// as evidence.
type TurnWaiter interface {
	// WaitTurn returns when the pane's agent comes to rest after work that ended since the call began.
	WaitTurn(ctx context.Context, pane Pane) error
}

// Spec describes a pane to open.
type Spec struct {
	// Name is the agent's name. A back end adapts it to its own rules for display.
	Name string
	// Label names the group that the pane joins, where the multiplexer has groups.
	Label string
	// AgentKind is a hint for a multiplexer that recognises agents.
	AgentKind string
	Dir       string
	// Argv holds no secret: the launcher that it names fetches the agent's environment by itself.
	Argv []string
	// ServerEnv is the caller's environment. A server that has to be started gets only its ServerEnvironment.
	ServerEnv []string
}

// Pane identifies a pane. IDs are reused; a Mark is not.
type Pane struct {
	ID   string
	Mark string
}

// Key is a key that is pressed, not pasted.
type Key string

// The keys that agents need.
const (
	Enter  Key = "enter"
	Escape Key = "esc"
	CtrlC  Key = "ctrl+c"
	CtrlD  Key = "ctrl+d"
	CtrlU  Key = "ctrl+u"
)
