package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// An agent whose process lives may still be of no use: its folder or its server's socket may have gone from under it.

// CheckFit returns an error with the remedy unless the agent can be given work. It does not ask the server.
func (a Agent) CheckFit() error {
	if !a.Alive() {
		return a.NotRunning()
	}
	if cause := a.displacement(); cause != "" {
		return fault.Refused.Errorf("%s gets no work, because %s; "+
			"restart it with `mam up` or `mam resume --session %s`", a.Name, cause, text.ShellCommand(a.Name))
	}
	return nil
}

// displacement says why a running agent no longer works where its row says. It is empty if it does.
func (a Agent) displacement() string {
	switch {
	case a.Displaced == registry.RootMoved:
		return "the repository has moved since it started"
	case a.Displaced == registry.StateLost:
		return "MAM's state was deleted while it ran"
	case a.Pane.Inode != 0 && a.Pane.Inode != workspace.Inode(a.Pane.Cwd):
		return fmt.Sprintf("its folder %s was deleted or replaced while it ran", a.Pane.Cwd)
	}
	return ""
}

// StopIfUseless stops a live agent that only a restart can put back to work, and reports whether it did.
func (t *Team) StopIfUseless(ctx context.Context, name string) (stopped bool, err error) {
	err = t.withAgent(ctx, name, lifeCyclePatience, func(a *Agent) (err error) {
		stopped, err = t.stopIfUseless(ctx, a)
		return err
	})
	return stopped, err
}

func (t *Team) stopIfUseless(ctx context.Context, a *Agent) (stopped bool, err error) {
	if !a.Alive() {
		return false, nil
	}
	cause := a.displacement()
	if cause == "" {
		if _, _, err := a.Look(ctx); !PaneGone(err) {
			return false, nil
		}
		cause = "its pane can no longer be reached"
	}
	t.Notef("%s: restarting, because %s", a.Name, cause)
	return true, t.stop(ctx, a, "restart")
}

// socketLost reports whether the agent runs on in a server whose socket file has been deleted.
func (a Agent) socketLost() bool {
	_, err := os.Lstat(a.Socket)
	return a.Socket != "" && errors.Is(err, fs.ErrNotExist) && a.Alive()
}

// renewSocket has the agent's server make a lost socket again, and reports whether it did. A failure needs no error of
// its own, because the caller's next call to the server gives one.
func (a Agent) renewSocket(ctx context.Context) bool {
	server, can := a.Server.(mux.SocketRenewer)
	return can && a.socketLost() && server.RenewSocket(ctx, a.Pane.PID) == nil
}

// renewSocketFor comes before an agent is launched. If its server's socket is lost, the launch would start a second
// server at that path, and the agents of the first would be out of reach for good.
func (t *Team) renewSocketFor(ctx context.Context, launching Agent) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return
	}
	for _, row := range rows.Running() {
		if other, err := t.Bind(row); err == nil && row.Socket == launching.Socket && other.renewSocket(ctx) {
			return
		}
	}
}
