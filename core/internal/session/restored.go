package session

import (
	"context"
	"errors"
	"slices"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// A server that restores its panes may resume an agent by itself, with none of its permissions, hooks or environment.
// Those cannot be given to a running process, so MAM ends that copy and resumes the conversation its own way.
// A pane is taken for the agent's by its name and what is in it, never by its ID.

var errRestoredBusy = errors.New("is in mid-turn")

// markRestored finds the dead agents that are back. It adds one call for each server that has a dead agent.
func (t *Team) markRestored(ctx context.Context, statuses []AgentStatus, listed map[serverKey]func() paneList) {
	traces := map[serverKey][]mux.Trace{}
	for i, status := range statuses {
		// A monitor that looked while the server was down has already marked the row as stopped.
		if status.Drift != AgentGone && (status.Status != registry.Stopped || status.StopReason != exitedByItself) {
			continue
		}
		a, _ := t.Bind(status.Row)
		server, restores := a.Server.(mux.Restorer)
		key := serverOf(a.Row)
		if !restores || listed[key] != nil && listed[key]().err != nil {
			continue
		}
		if _, asked := traces[key]; !asked {
			traces[key], _ = confirmedTraces(ctx, server)
		}
		if slices.ContainsFunc(traces[key], a.isRestoredIn) {
			statuses[i].Drift = Restored
		}
	}
}

// mendRestored is Mend for a row whose server has restarted.
func (t *Team) mendRestored(ctx context.Context, status AgentStatus) (done string, err error) {
	err = t.withAgent(ctx, status.Name, 0, func(a *Agent) (err error) {
		server, restores := a.Server.(mux.Restorer)
		if restores && a.Alive() {
			done, err = t.followHandOver(ctx, a, server)
		} else if restores {
			done, err = t.takeBack(ctx, a, server)
		}
		return err
	})
	switch {
	case errors.Is(err, errRestoredBusy) || errors.Is(err, lock.ErrHeld):
		return "", nil
	case errors.Is(err, workspace.ErrUpdating):
		return "", fault.Refused.Errorf(
			"%s has brought %s back by itself; first run `mam resume` or `mam stop` with `--session %s`",
			status.Mux, status.Name, text.ShellCommand(status.Name))
	}
	return done, err
}

// takeBack looks again under the agent's lock, so that it does not undo a stop that came in between.
func (t *Team) takeBack(ctx context.Context, a *Agent, server mux.Restorer) (done string, err error) {
	traces, err := confirmedTraces(ctx, server)
	if !slices.ContainsFunc(traces, a.isRestoredIn) {
		return "", err
	}
	admission, err := t.Root.Admit(ctx)
	if err != nil {
		return "", err
	}
	defer admission.Release()
	if _, err := t.resume(ctx, a); err != nil {
		return "", err
	}
	return "resumed with its launch settings, in place of the copy that " + a.Mux + " had started", nil
}

// followHandOver finds the pane of a live agent whose server has passed it on to a new server, which marks it anew.
func (t *Team) followHandOver(ctx context.Context, a *Agent, server mux.Restorer) (done string, err error) {
	traces, err := server.Traces(ctx)
	lineage := proc.Lineage(a.Pane.PID)
	for _, trace := range traces {
		first, err := server.FirstProcess(ctx, trace.Pane)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(lineage, func(id proc.ID) bool { return id.PID == first }) {
			return "pane: found again as " + trace.ID, t.save(ctx, a, func(_ *registry.Registry, row *registry.Row) {
				row.Pane.ID, row.Pane.Mark = trace.ID, trace.Mark
			})
		}
	}
	return "", err
}

// WakeServer starts a server that restores its panes. Until it runs, nothing can keep it from bringing the agent back.
func (a Agent) WakeServer(ctx context.Context) error {
	if server, restores := a.Server.(mux.Restorer); restores {
		return server.Start(ctx, portableEnv())
	}
	return nil
}

// makeWay closes what a server has restored in the place of an agent that is about to start. It returns the panes that
// it saw.
func (a Agent) makeWay(ctx context.Context) ([]mux.Trace, error) {
	server, restores := a.Server.(mux.Restorer)
	if !restores {
		return nil, nil
	}
	if err := a.WakeServer(ctx); err != nil {
		return nil, err
	}
	traces, err := confirmedTraces(ctx, server)
	if err != nil {
		return nil, err
	}
	for _, trace := range traces {
		attach := text.ShellCommand(a.Server.AttachCommand(trace.Pane)...)
		switch {
		case a.isRestoredIn(trace) && trace.Busy:
			return nil, fault.Refused.Errorf("%s has brought %s back without its settings, and it %w; "+
				"resume it when it rests, or stop it first: %s", a.Mux, a.Name, errRestoredBusy, attach)
		case a.hasConversation(trace) && !a.isRestoredIn(trace):
			return nil, fault.Refused.Errorf("the conversation of %s is open in pane %s, which is not its own; "+
				"exit it there, then resume: %s", a.Name, trace.ID, attach)
		}
	}
	return traces, a.closeRestored(ctx, server, traces)
}

// closeLatecomers is for a server that died after makeWay, and restored its panes when the agent's own was opened.
func (a Agent) closeLatecomers(ctx context.Context, seen []mux.Trace) error {
	server, restores := a.Server.(mux.Restorer)
	if !restores {
		return nil
	}
	traces, err := server.Traces(ctx)
	if err != nil {
		return err
	}
	return a.closeRestored(ctx, server, slices.DeleteFunc(traces, func(trace mux.Trace) bool {
		same := func(earlier mux.Trace) bool { return earlier.Mark == trace.Mark }
		return trace.Mark == a.Pane.Mark || slices.ContainsFunc(seen, same)
	}))
}

// stopEveryCopy stops the agent, and also a copy of it that its server has started by itself.
func (t *Team) stopEveryCopy(ctx context.Context, a *Agent, reason string) error {
	wasAlive := a.Alive()
	err := t.stop(ctx, a, reason)
	server, restores := a.Server.(mux.Restorer)
	if err != nil || wasAlive || !restores {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	traces, _ := server.Traces(ctx) // a row that is stopped needs no server
	return a.closeRestored(ctx, server, traces)
}
