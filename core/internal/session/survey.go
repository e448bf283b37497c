package session

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/parallel"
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
	// SocketLost is a live agent whose server's socket has been deleted.
	SocketLost Drift = "socket_lost"
	// Displaced is a live agent whose folder, or whose state in .mam/, has been moved, deleted or replaced.
	Displaced Drift = "displaced"
	// Restored is an agent that its server has resumed by itself, without its launch settings.
	Restored Drift = "restored"
	// Unverifiable is a row that names an unknown agent or multiplexer, or a process that cannot be identified.
	Unverifiable Drift = "unverifiable"
)

const exitedByItself = "agent_exited"

// AgentStatus is a row beside what is really there.
type AgentStatus struct {
	registry.Row
	State agent.State
	Drift Drift
	// Silent marks an agent that gives no sign of whether it works.
	Silent bool
}

// serverKey tells one multiplexer server from another.
type serverKey struct{ mux, name, socket string }

func serverOf(row registry.Row) serverKey { return serverKey{row.Mux, row.Server, row.Socket} }

// paneList is a server's answer to the question of which panes it has.
type paneList struct {
	panes []mux.Pane
	err   error
}

// Survey looks at every row, with one call per server, and changes nothing. The agents of a server that does not
// answer have an unknown state, and the server's error is returned beside the list.
func (t *Team) Survey(ctx context.Context) ([]AgentStatus, error) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return nil, err
	}
	statuses, failures := make([]AgentStatus, len(rows.Sessions)), make([]error, len(rows.Sessions))
	servers := map[serverKey]func() paneList{}
	var looks parallel.Group
	looks.SetLimit(runtime.NumCPU())
	for i, row := range rows.Sessions {
		a, err := t.Bind(row)
		switch {
		case row.Status != registry.Running:
			statuses[i] = AgentStatus{Row: row, State: agent.Dead}
		case err != nil || a.unverifiable():
			statuses[i] = AgentStatus{Row: row, State: agent.Unknown, Drift: Unverifiable}
		default:
			if servers[serverOf(row)] == nil {
				servers[serverOf(row)] = sync.OnceValue(func() paneList { return a.listPanes(ctx) })
			}
			panes := servers[serverOf(row)]
			looks.Go(func() error {
				statuses[i], failures[i] = a.status(ctx, panes(), rows)
				return nil
			})
		}
	}
	_ = looks.Wait()
	var unanswered error
	for i, err := range failures {
		if row := rows.Sessions[i]; err != nil && !errors.Is(unanswered, err) {
			err = fmt.Errorf("%s server %s does not answer: %w", row.Mux, row.Server, err)
			unanswered = errors.Join(unanswered, err)
		}
	}
	t.markRestored(ctx, statuses, servers)
	return statuses, unanswered
}

func (a Agent) listPanes(ctx context.Context) paneList {
	panes, err := a.Server.Panes(ctx)
	return paneList{panes, err}
}

func (a Agent) status(ctx context.Context, server paneList, rows *registry.Registry) (AgentStatus, error) {
	status := AgentStatus{Row: a.Row, State: agent.Unknown, Silent: a.Kind.Silent}
	switch alive := a.Alive(); {
	case PaneGone(server.err) && a.socketLost():
		status.Drift = SocketLost
	case server.err != nil && (alive || !PaneGone(server.err)):
		return status, server.err
	case !alive:
		status.State, status.Drift = agent.Dead, AgentGone
	case a.displacement() != "":
		status.Drift = Displaced
	case !slices.Contains(server.panes, a.MuxPane()):
		status.Drift = PaneMissing
	default:
		status.State = a.state(ctx)
		followed := a.Row
		if follow(&followed, a.shownVisits(), rows, false); !sameConversations(followed, a.Row) {
			status.Drift = IDChanged
		}
	}
	return status, nil
}

// state reads the screen only where the agent's signals do not tell, as with a dialog at start-up.
func (a Agent) state(ctx context.Context) agent.State {
	status := a.Glance()
	if status.State == agent.Starting || status.State == agent.Unknown {
		status, _, _ = a.Look(ctx)
	}
	if status.State == agent.Starting {
		return agent.Unknown
	}
	return status.State
}

// Mend brings a drifted row in line with the world, and says what it did. It leaves alone what it cannot be sure of,
// and an agent that another command is starting or stopping.
func (t *Team) Mend(ctx context.Context, status AgentStatus) (done string, err error) {
	switch status.Drift {
	case Restored, PaneMissing:
		return t.mendRestored(ctx, status)
	case SocketLost:
		if a, err := t.Bind(status.Row); err == nil && a.renewSocket(ctx) {
			return "the server has made its socket again", nil
		}
	case AgentGone, IDChanged:
		return t.mendRow(ctx, status)
	}
	return "", nil
}

func (t *Team) mendRow(ctx context.Context, status AgentStatus) (done string, err error) {
	err = t.withAgent(ctx, status.Name, 0, func(a *Agent) error {
		switch {
		case a.Status != registry.Running:
			return nil
		case !a.Alive():
			done = "status: running -> stopped (the agent has exited)"
			return t.stop(ctx, a, exitedByItself)
		}
		err := t.Follow(ctx, a, false)
		done = fmt.Sprintf("conversation_id: %q -> %q", status.ConversationID, a.ConversationID)
		return err
	})
	// The row may be gone by now, because a create that fails takes it away.
	if errors.Is(err, lock.ErrHeld) || errors.Is(err, registry.ErrNoAgent) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return done, nil
}
