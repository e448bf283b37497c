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
// Every guard is checked for every conversation before the first file goes.
func (t *Team) Purge(ctx context.Context, name, instance, reason string) error {
	return t.withAgent(ctx, name, lifeCyclePatience, func(a *Agent) error {
		if a.Instance.Instance != instance {
			return fault.Refused.Errorf("%s was created anew meanwhile, so nothing was purged; see `mam status`", name)
		}
		if _, err := t.purgeable(*a); err != nil {
			return fault.Refused.Errorf("%w", err)
		}
		if err := t.stopEveryCopy(ctx, a, reason); err != nil {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		ids, err := t.purgeable(*a) // the stop may have confirmed more
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := refuseIfHeld(ctx, *a, id); err != nil {
				return err
			}
		}
		for _, id := range ids {
			if err := a.Kind.Purge(ctx, a.Instance, id); err != nil {
				return fmt.Errorf("conversation %s of %s is not purged in full: %w", id, name, err)
			}
		}
		for _, id := range a.Borrowed {
			t.Notef("note: conversation %s stays: a person opened it in the pane of %s", id, name)
		}
		_ = os.RemoveAll(a.StateDir)
		return t.save(ctx, a, func(_ *registry.Registry, row *registry.Row) {
			row.Status, row.ConversationID, row.Earlier, row.Used = registry.Terminated, "", nil, ""
		})
	})
}

// purgeable lists the conversations to remove, or refuses if one of them is not this row's to remove.
func (t *Team) purgeable(a Agent) ([]string, error) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, id := range a.OwnConversations() {
		obstacle, borrowed := "", false
		for _, other := range rows.Sessions {
			if other.Name != a.Name || other.Instance != a.Instance.Instance || other.Status != a.Status {
				borrowed = borrowed || slices.Contains(other.Borrowed, id)
				if slices.Contains(other.OwnConversations(), id) {
					obstacle = "also belongs to " + other.Name
				}
			}
		}
		if slices.ContainsFunc(rows.Orchestrators, func(other string) bool { return strings.EqualFold(other, id) }) {
			obstacle = "is in orchestrator_uuids"
		}
		if !a.Kind.ValidID(id) {
			obstacle = "is not a " + a.Agent + " conversation ID"
		}
		if obstacle != "" {
			return nil, fmt.Errorf("nothing was purged: the ID %q of %s %s; correct the row in %s", id, a.Name, obstacle, t.Root.Registry())
		}
		if !borrowed {
			ids = append(ids, id)
		}
	}
	return ids, nil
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
