package herdr

import (
	"context"
	"errors"

	"multi-agent-mux/core/internal/mux"
)

func (s server) Start(ctx context.Context, env []string) error {
	held, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	_, err = s.ensureRunning(ctx, env)
	return err
}

// Traces takes the name from the pane's label: herdr restores that, but not the name that MAM gave the agent.
func (s server) Traces(ctx context.Context) ([]mux.Trace, error) {
	found, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	traces := make([]mux.Trace, len(found.Panes))
	for i, info := range found.Panes {
		traces[i] = mux.Trace{
			Pane: info.pane(), Name: info.Label, Dir: info.Cwd, Busy: info.AgentStatus == "working",
			Conversation: info.AgentSession.Value, Unconfirmed: info.AgentSession.Value != "" && info.Agent == "",
		}
	}
	return traces, nil
}

func (s server) FirstProcess(ctx context.Context, pane mux.Pane) (int, error) {
	reply, err := s.call(ctx, "pane.process_info", params{"pane_id": pane.ID})
	if errors.Is(err, mux.ErrPaneGone) {
		// herdr gives the same error for a pane that has no process yet.
		return 0, nil
	}
	return reply.ProcessInfo.ShellPID, err
}
