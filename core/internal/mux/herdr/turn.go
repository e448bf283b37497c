package herdr

import (
	"context"
	"time"

	"multi-agent-mux/core/internal/mux"
)

// waitSlice bounds one wait, so that a server that hangs and a program that has exited are both noticed.
const waitSlice = 2 * time.Second

// WaitTurn first waits for work, because herdr answers a wait at once with the idle state from before a prompt.
// A screen that herdr does not recognise never counts as work, so it ends no turn either.
func (s server) WaitTurn(ctx context.Context, pane mux.Pane) error {
	if err := s.waitStatus(ctx, pane, "working"); err != nil {
		return err
	}
	if err := s.waitStatus(ctx, pane, "idle", "done"); err != nil {
		return err
	}
	// An agent's exit also ends the wait with "idle".
	info, err := s.findLive(ctx, pane)
	if err == nil && info.Agent == "" {
		return s.gone(pane)
	}
	return err
}

func (s server) waitStatus(ctx context.Context, pane mux.Pane, until ...string) error {
	for {
		info, err := s.findLive(ctx, pane)
		if err != nil {
			return err
		}
		_, err = s.call(ctx, "agent.wait",
			params{"target": info.ID, "until": until, "timeout_ms": waitSlice.Milliseconds()})
		switch {
		case refused(err, "agent_not_found"):
			// herdr has not detected the agent yet, and does not wait for it to appear.
			select {
			case <-time.After(waitSlice / 4):
			case <-ctx.Done():
			}
		case !refused(err, "timeout") && !refused(err, "agent_not_running"):
			return err
		}
	}
}
