package session

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// Purge stops this instance of the agent and removes the conversations that it began. The row becomes terminated.
func (t *Team) Purge(ctx context.Context, name, instance, reason string) error {
	return t.withInstance(ctx, name, instance, func(a *Agent) error {
		if _, _, err := t.purgeable(*a); err != nil {
			return fault.Refused.Errorf("%w", err)
		}
		if err := t.stopEveryCopy(ctx, a, reason); err != nil {
			return err
		}
		return t.purge(context.WithoutCancel(ctx), a)
	})
}

// CheckPurge says why Purge would be refused, short of a holder. It changes nothing.
func (t *Team) CheckPurge(ctx context.Context, name string) error {
	a, err := t.Agent(name)
	if err == nil {
		_, _, err = t.purgeable(a)
	}
	if err == nil && a.Status == registry.Running {
		err = a.checkStoppable(ctx)
	}
	return err
}

// purge checks every guard for every conversation before the first file goes.
func (t *Team) purge(ctx context.Context, a *Agent) error {
	doomed, kept, err := t.purgeable(*a) // the stop may have confirmed more
	if err != nil {
		return err
	}
	for _, id := range doomed {
		if err := refuseIfHeld(ctx, *a, id); err != nil {
			return err
		}
	}
	for _, id := range doomed {
		if err := a.Kind.Purge(ctx, a.Instance, id); err != nil {
			return fmt.Errorf("conversation %s of %s is not purged in full: %w", id, a.Name, err)
		}
	}
	for _, id := range kept {
		t.Notef("note: %s: conversation %s stays, because a person opened it in a pane", a.Name, id)
	}
	if len(doomed)+len(kept) == 0 && a.Status != registry.Terminated {
		t.Notef("note: %s has no recorded conversation, so nothing was deleted", a.Name)
	}
	_ = os.RemoveAll(a.StateDir)
	return t.save(ctx, a, func(_ *registry.Registry, row *registry.Row) {
		row.Status, row.ConversationID, row.Earlier, row.Used = registry.Terminated, "", nil, ""
	})
}

// purgeable sorts the row's conversations into its own and a person's, or refuses if one is not this row's to remove.
func (t *Team) purgeable(a Agent) (doomed, kept []string, err error) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return nil, nil, err
	}
	// What a person has opened in another pane counts before anything has recorded it.
	for i, row := range rows.Sessions {
		if other, err := t.Bind(row); err == nil && row.Name != a.Name {
			rows.Sessions[i] = other.Followed(rows)
		}
	}
	if a.Borrows(a.ConversationID) {
		kept = []string{a.ConversationID}
	}
	for _, id := range a.OwnConversations() {
		if obstacle := a.obstacleToPurge(id, rows); obstacle != "" {
			return nil, nil, fmt.Errorf("nothing was purged: the ID %q of %s %s; correct the row in %s", id, a.Name, obstacle, t.Root.Registry())
		}
		if slices.ContainsFunc(rows.Sessions, func(other registry.Row) bool { return other.Borrows(id) }) {
			kept = append(kept, id)
		} else {
			doomed = append(doomed, id)
		}
	}
	return doomed, kept, nil
}

func (a Agent) obstacleToPurge(id string, rows *registry.Registry) string {
	if !a.Kind.ValidID(id) {
		return "is not a " + a.Agent + " conversation ID"
	}
	if rows.IsOrchestrator(id) {
		return "is in orchestrator_uuids"
	}
	for _, other := range rows.Sessions {
		if other.Name != a.Name && other.Owns(id) {
			return "also belongs to " + other.Name
		}
	}
	return ""
}

func refuseIfHeld(ctx context.Context, a Agent, id string) error {
	holders, err := holdersOf(ctx, a, id)
	if err != nil || len(holders) == 0 {
		return err
	}
	var lines strings.Builder
	for _, pid := range holders {
		fmt.Fprintf(&lines, "  pid %d: %s\n", pid, text.Line(strings.Join(proc.Argv(pid), " "), 500))
	}
	return fault.InUse.Errorf("conversation %s of %s is in use, so nothing was deleted. It is held by:\n%s"+
		"End that program and purge again. To look further: ps axww | grep %[1]s", id, a.Name, lines.String())
}

func holdersOf(ctx context.Context, a Agent, id string) ([]int, error) {
	use, err := a.Kind.Use(a.Instance, id)
	if err != nil {
		return nil, err
	}
	holders, err := proc.Holders(ctx, use.Paths)
	if err != nil {
		return nil, err
	}
	holders = append(holders, use.PIDs...)
	if use.IsHolder != nil {
		for _, process := range proc.All() {
			if argv := proc.Argv(process.PID); strings.Contains(strings.Join(argv, " "), id) && use.IsHolder(argv) {
				holders = append(holders, process.PID)
			}
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders), nil
}
