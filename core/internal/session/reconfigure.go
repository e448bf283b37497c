package session

import (
	"context"

	"multi-agent-mux/core/internal/registry"
)

// Reconfigure sets how a stopped agent is launched when it is resumed. Its CLI's home stays as it was. For a running
// agent it does nothing.
func (t *Team) Reconfigure(ctx context.Context, name string, settings registry.Settings) error {
	return t.withAgent(ctx, name, lifeCyclePatience, func(a *Agent) error {
		if a.Status != registry.Stopped {
			return nil
		}
		return t.save(ctx, a, func(_ *registry.Registry, row *registry.Row) {
			settings.Home, settings.Unknown = row.Settings.Home, row.Settings.Unknown
			row.Settings = settings
		})
	})
}

// LeaveConversation has a stopped agent begin a new conversation when it is resumed. The old one is kept.
func (t *Team) LeaveConversation(ctx context.Context, name string) error {
	return t.withAgent(ctx, name, lifeCyclePatience, func(a *Agent) error {
		if a.Status != registry.Stopped {
			return nil
		}
		return t.save(ctx, a, func(_ *registry.Registry, row *registry.Row) { row.Follow("", true) })
	})
}
