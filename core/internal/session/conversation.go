package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/registry"
)

// Follow records the conversation that the agent has open. used says that it has had a turn.
func (t *Team) Follow(ctx context.Context, a *Agent, used bool) error {
	visits := a.visits()
	row := a.Row
	if follow(&row, visits, nil, used); sameConversations(row, a.Row) {
		return nil
	}
	process := a.Process()
	return t.save(ctx, a, func(rows *registry.Registry, row *registry.Row) {
		if row.Process() == process {
			follow(row, visits, rows, used)
		}
	})
}

// Followed is the row as Follow would leave it.
func (a Agent) Followed(rows *registry.Registry) registry.Row {
	row := a.Row
	follow(&row, a.visits(), rows, false)
	return row
}

// follow moves the row through the visits. If it is given the registry, it passes over protected conversations.
func follow(row *registry.Row, visits []agent.Visit, rows *registry.Registry, used bool) {
	for _, visit := range visits {
		if rows == nil || !rows.IsProtected(visit.ID) {
			row.Follow(visit.ID, visit.Began)
		}
	}
	if used {
		row.Used = row.ConversationID
	}
}

func sameConversations(a, b registry.Row) bool {
	return a.ConversationID == b.ConversationID && a.Used == b.Used &&
		len(a.Earlier) == len(b.Earlier) && len(a.Borrowed) == len(b.Borrowed)
}

func (a Agent) visits() []agent.Visit {
	if a.Status != registry.Running {
		return nil
	}
	if !a.Process().Alive() {
		// The pid may be a stranger's by now, and so may the conversation that it holds.
		a.Pane.PID = -1
	}
	return a.shownVisits()
}

// shownVisits is visits for a caller that has just seen the agent alive.
func (a Agent) shownVisits() []agent.Visit {
	isInvalid := func(visit agent.Visit) bool { return !a.Kind.ValidID(visit.ID) }
	return slices.DeleteFunc(a.Kind.Visited(a.Instance), isInvalid)
}

// AwaitConversation waits until the agent's CLI shows a conversation, and returns its ID without recording it.
// It gives fault.IDPending after patience.
func (t *Team) AwaitConversation(ctx context.Context, a Agent, patience time.Duration) (string, error) {
	waker := wake.New()
	defer waker.Close()
	for deadline := time.Now().Add(patience); ; {
		waker.Watch(append(a.Kind.Watch(a.Instance), a.StateDir)...)
		if visits := a.visits(); len(visits) > 0 {
			return visits[len(visits)-1].ID, nil
		}
		if !a.Alive() {
			return "", fmt.Errorf("%s exited%s", a.Name, a.LastWords(ctx))
		}
		if time.Now().After(deadline) {
			return "", fault.IDPending.Errorf("%s has not shown its conversation ID within %s", a.Name, patience)
		}
		if err := waker.Wait(ctx, 2*startPoll); err != nil {
			return "", err
		}
	}
}
