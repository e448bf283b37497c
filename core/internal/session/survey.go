package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Drift is a way in which a row and the world disagree.
type Drift string

// The kinds of drift.
const (
	AgentGone   Drift = "agent_gone"
	PaneMissing Drift = "pane_missing"
	IDChanged   Drift = "id_changed"
	// Restored is an agent that its server has resumed by itself, without its launch settings.
	Restored Drift = "restored"
	// Unverifiable is a row that names an unknown agent or multiplexer, or a process that cannot be identified.
	Unverifiable Drift = "unverifiable"
)

const exitedByItself = "agent_exited"

// Sighting is a row beside what is really there.
type Sighting struct {
	registry.Row
	State agent.State
	Drift Drift
	// Silent marks an agent that gives no sign of whether it works.
	Silent bool
}

type listing struct {
	panes []mux.Pane
	err   error
}

// Survey looks at every row, with one call per server, and changes nothing. A server that does not answer
// makes its rows unknown and is an error, returned beside the sightings.
func (t *Team) Survey(ctx context.Context) ([]Sighting, error) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return nil, err
	}
	sightings := make([]Sighting, 0, len(rows.Sessions))
	servers := map[[3]string]*listing{}
	var failures []error
	for _, row := range rows.Sessions {
		sighting := Sighting{Row: row, State: agent.Dead}
		if row.Status == registry.Running {
			sighting.State, sighting.Drift = agent.Unknown, Unverifiable
			if a, err := t.Bind(row); err == nil && !a.unverifiable() {
				key := [3]string{row.Mux, row.Server, row.Socket}
				if servers[key] == nil {
					servers[key] = &listing{}
					servers[key].panes, servers[key].err = a.Server.Panes(ctx)
				}
				if sighting, err = a.sight(ctx, *servers[key], rows); err != nil && !errors.Is(errors.Join(failures...), err) {
					failures = append(failures, fmt.Errorf("%s server %s does not answer: %w", row.Mux, row.Server, err))
				}
			}
		}
		sightings = append(sightings, sighting)
	}
	t.sightRestored(ctx, sightings, servers)
	return sightings, errors.Join(failures...)
}

func (a Agent) sight(ctx context.Context, server listing, rows *registry.Registry) (Sighting, error) {
	sighting := Sighting{Row: a.Row, State: agent.Unknown, Silent: a.Kind.Traits().Silent}
	alive := a.Alive()
	switch {
	case server.err != nil && (alive || !PaneGone(server.err)):
		return sighting, server.err
	case !alive:
		sighting.State, sighting.Drift = agent.Dead, AgentGone
		return sighting, nil
	case !slices.Contains(server.panes, a.MuxPane()):
		sighting.Drift = PaneMissing
		return sighting, nil
	}
	status := a.Glance()
	if status.State == agent.Starting || status.State == agent.Unknown {
		status, _, _ = a.Look(ctx) // a dialog at start-up shows only on the screen
	}
	if status.State != agent.Starting {
		sighting.State = status.State
	}
	if !sameConversations(a.Followed(rows), a.Row) {
		sighting.Drift = IDChanged
	}
	return sighting, nil
}

// Mend brings a drifted row in line with the world, and says what it did. It leaves alone what it cannot be
// sure of, and an agent that another command is starting or stopping.
func (t *Team) Mend(ctx context.Context, sighting Sighting) (done string, err error) {
	if sighting.Drift == Restored || sighting.Drift == PaneMissing {
		return t.mendRestored(ctx, sighting)
	}
	if sighting.Drift != AgentGone && sighting.Drift != IDChanged {
		return "", nil
	}
	err = t.withAgent(ctx, sighting.Name, 0, func(a *Agent) error {
		switch {
		case a.Status != registry.Running:
			return nil
		case !a.Alive():
			done = "status: running -> stopped (the agent has exited)"
			return t.stop(ctx, a, exitedByItself)
		}
		err := t.Follow(ctx, a, false)
		done = fmt.Sprintf("conversation_id: %q -> %q", sighting.ConversationID, a.ConversationID)
		return err
	})
	switch {
	case errors.Is(err, lock.ErrHeld) || errors.Is(err, registry.ErrNoAgent): // a create that fails takes its row away
		return "", nil
	case err != nil:
		return "", err
	}
	return done, nil
}
