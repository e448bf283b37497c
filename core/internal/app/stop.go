package app

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// Down stops every agent. It reads no team file, so that a broken or untrusted one keeps nobody from stopping them.
// It returns the agents that it stopped, which is nil only if it was refused.
func (a *App) Down(ctx context.Context) ([]registry.Row, error) {
	held, err := a.lockTeam(ctx)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	if holder, busy := a.Root.LoopHolder(); busy {
		return nil, holder.Refusal()
	}
	rows, err := registry.Load(a.Root)
	if err != nil {
		return nil, err
	}
	return a.StopAgents(ctx, rows.Running(), "down")
}

// StopAgents stops the agents at the same time and keeps their conversations. It returns the rows of those that it
// stopped, and the errors of the others.
func (a *App) StopAgents(ctx context.Context, rows []registry.Row, reason string) ([]registry.Row, error) {
	caller, _ := session.Caller(&registry.Registry{Sessions: rows})
	after := make([]registry.Row, len(rows))
	failures := make([]error, len(rows))
	// The caller's own agent goes last, since this process may go with it.
	for _, last := range []bool{false, true} {
		var stops sync.WaitGroup
		for i, row := range rows {
			if (row.Name == caller.Name) == last {
				stops.Go(func() {
					defer debug.ExitOnPanic()
					after[i], failures[i] = a.Team.Stop(ctx, row.Name, reason)
				})
			}
		}
		stops.Wait()
	}
	stopped := []registry.Row{}
	for i, row := range after {
		if failures[i] == nil {
			stopped = append(stopped, row)
		}
	}
	return stopped, errors.Join(failures...)
}

// StopRequest says which agent to stop, and how.
type StopRequest struct {
	Name string
	// Kind, if set, must be the agent's kind.
	Kind   string
	Reason string
	// Purge also deletes the conversations that the agent began. The user is asked first, unless Confirmed.
	Purge, Confirmed bool
}

// StopAgent stops one agent, and returns it as it is afterwards.
func (a *App) StopAgent(ctx context.Context, request StopRequest) (session.Agent, error) {
	target, err := a.AgentOfKind(request.Name, request.Kind)
	if err != nil {
		return target, err
	}
	if request.Purge && !request.Confirmed {
		question := fmt.Sprintf("Stop %s and delete its conversation for good?", target.Name)
		if err := a.user.Confirm(ctx, question, "--yes"); err != nil {
			return target, err
		}
	}
	held, err := a.lockTeamForOne(ctx)
	if err != nil {
		return target, err
	}
	defer held.Release()
	if request.Purge {
		err = a.Team.Purge(ctx, target.Name, target.Row.Instance, request.Reason)
	} else {
		_, err = a.Team.Stop(ctx, target.Name, request.Reason)
	}
	if err != nil {
		return target, err
	}
	return a.Team.Agent(target.Name)
}
