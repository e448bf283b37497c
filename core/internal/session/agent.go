package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Agent is a row with its CLI and its server.
type Agent struct {
	agent.Instance
	Kind   agent.Kind
	Server mux.Server
}

// MuxPane is the agent's pane, as its server knows it.
func (a Agent) MuxPane() mux.Pane { return mux.Pane{ID: a.Pane.ID, Mark: a.Pane.Mark} }

// Alive reports whether the agent's process is there to take input.
func (a Agent) Alive() bool { return a.Status == registry.Running && a.Process().Listening() }

// NotRunning is the error of asking something of an agent that is not alive.
func (a Agent) NotRunning() error {
	if a.Status == registry.Terminated {
		return fmt.Errorf("%s is not running: it was purged; start it again with `mam create`", a.Name)
	}
	cause := "it has exited (" + exitedByItself + ")"
	if a.Status == registry.Stopped {
		cause = "it is stopped"
	}
	return fmt.Errorf("%s is not running: %s; bring it back with `mam resume --session %s`",
		a.Name, cause, text.ShellCommand(a.Name))
}

// Attach is the command line that shows the agent to a person.
func (a Agent) Attach() string { return text.ShellCommand(a.Server.AttachCommand(a.MuxPane())...) }

// Glance is the agent's state by its own signals.
func (a Agent) Glance() agent.Status { return a.Kind.Inspect(a.Instance, nil) }

// Look is the agent's state by its signals and its screen.
func (a Agent) Look(ctx context.Context) (agent.Status, mux.Screen, error) {
	a.renewSocket(ctx)
	screen, err := a.Server.Read(ctx, a.MuxPane())
	if err != nil {
		return agent.Status{State: agent.Unknown}, screen, err
	}
	return a.Kind.Inspect(a.Instance, &screen), screen, nil
}

// LastWords is the end of the agent's screen, ready to follow an error message.
func (a Agent) LastWords(ctx context.Context) string {
	// A process can be gone before a busy multiplexer has drawn what it printed, and nothing signals when it has.
	for deadline := time.Now().Add(time.Second); ; time.Sleep(startPoll) {
		screen, err := a.Server.Read(ctx, a.MuxPane())
		if tail := screen.Tail(15); tail != "" {
			return "; its last lines:\n" + tail
		} else if err != nil || time.Now().After(deadline) {
			return ""
		}
	}
}

// PaneGone reports whether err says that there is no such pane, rather than that the server did not answer.
func PaneGone(err error) bool {
	return errors.Is(err, mux.ErrPaneGone) || errors.Is(err, mux.ErrNoServer)
}

// Submit pastes a line and presses Enter. The caller has made sure that the input box is there, and empty.
// If a dialog comes up during the kind's EnterDelay, Enter is not pressed, and that is no error.
func (a Agent) Submit(ctx context.Context, line string) error {
	a.renewSocket(ctx)
	delay := a.Kind.EnterDelay
	if delay == 0 {
		return a.Server.Send(ctx, a.MuxPane(), line, mux.Enter)
	}
	if err := a.Server.Send(ctx, a.MuxPane(), line); err != nil {
		return err
	}
	// The CLI tells a paste from typing by time alone, and would take an early Enter for a part of the paste.
	time.Sleep(delay)
	if status, _, err := a.Look(ctx); err != nil || status.State == agent.Blocked {
		return err
	}
	return a.Server.Send(ctx, a.MuxPane(), "", mux.Enter)
}
