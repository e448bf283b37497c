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
	_, err = s.running(ctx, env)
	return err
}

// Namesakes goes by the pane's label: herdr restores that, but not the name that MAM gave the agent.
func (s server) Namesakes(ctx context.Context, name string) ([]mux.Namesake, error) {
	found, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	var namesakes []mux.Namesake
	for _, info := range found.Panes {
		if info.Label != paneLabel(name) {
			continue
		}
		// A pane in which herdr is about to resume an agent has no process, and counts as not found.
		reply, err := s.call(ctx, "pane.process_info", params{"pane_id": info.ID})
		if err != nil && !errors.Is(err, mux.ErrPaneGone) {
			return nil, err
		}
		namesakes = append(namesakes, mux.Namesake{
			Pane: info.pane(), Dir: info.Cwd, PID: reply.ProcessInfo.ShellPID, Conversation: info.AgentSession.Value,
			Busy: info.AgentStatus == "working",
		})
	}
	return namesakes, nil
}
