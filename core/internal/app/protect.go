package app

import (
	"context"

	"multi-agent-mux/core/internal/base/fault"
)

// Protect keeps a conversation from every purge and reset, and returns what it protected. Without an ID it takes the
// conversation of the agent that runs this command.
func (a *App) Protect(ctx context.Context, id string) (ids []string, err error) {
	if ids = []string{id}; id == "" {
		if ids, err = a.Team.CallersConversations(); err != nil {
			return nil, err
		}
	}
	if len(ids) == 0 {
		return nil, fault.Usage.Errorf(
			"no agent CLI has told this command its conversation; name it with `mam protect ID`")
	}
	return ids, a.Team.Protect(ctx, ids)
}
