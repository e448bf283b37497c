package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/registry"
)

// Purge stops this instance of the agent and removes the conversations that it began. The row becomes terminated,
// even where the error is agent.ErrLeftBehind.
func (t *Team) Purge(ctx context.Context, name, instance, reason string) error {
	if err := changes.RefuseTrackedState(ctx, t.Root.Dir); err != nil {
		return err
	}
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

// CheckPurge says why Purge would be refused, but does not look for programs that have a conversation open.
// It changes nothing.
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
	// The stop may have recorded further conversations, so they are checked again.
	doomed, kept, err := t.purgeable(*a)
	if err != nil {
		return err
	}
	for _, id := range doomed {
		if err := refuseIfHeld(ctx, *a, id); err != nil {
			return err
		}
	}
	var leftBehind error
	for _, id := range doomed {
		if err := a.Kind.Purge(ctx, a.Instance, id); errors.Is(err, agent.ErrLeftBehind) {
			leftBehind = errors.Join(leftBehind, err)
		} else if err != nil {
			return fmt.Errorf("conversation %s of %s is not purged in full: %w", id, a.Name, err)
		}
	}
	because := "a person opened it in a pane"
	if !a.Kind.Offers(a.Instance).Delete {
		because = "MAM cannot delete it through this CLI; no agent will open it again"
	}
	for _, id := range kept {
		t.Notef("note: %s: conversation %s stays, because %s", a.Name, id, because)
	}
	if len(doomed)+len(kept) == 0 && a.Status != registry.Terminated {
		t.Notef("note: %s has no recorded conversation, so nothing was deleted", a.Name)
	}
	_ = os.RemoveAll(a.StateDir)
	err = t.save(ctx, a, func(_ *registry.Registry, row *registry.Row) {
		row.Status, row.ConversationID, row.Earlier, row.Used = registry.Terminated, "", nil, ""
	})
	if err == nil && leftBehind != nil {
		return fmt.Errorf("%s is purged, except that %w; delete that file yourself", a.Name, leftBehind)
	}
	return err
}

// purgeable sorts the row's conversations into those that go and those that stay, or refuses if one is not its own.
func (t *Team) purgeable(a Agent) (doomed, kept []string, err error) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return nil, nil, err
	}
	if err := t.CheckProtection(rows); err != nil {
		return nil, nil, fmt.Errorf("nothing was purged: %w", err)
	}
	if !a.Kind.Offers(a.Instance).Delete {
		return nil, a.OwnConversations(), nil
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
			return nil, nil, fmt.Errorf("nothing was purged: the ID %q of %s %s; correct the row in %s",
				id, a.Name, obstacle, t.Root.Registry())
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
	if rows.IsProtected(id) {
		return "is protected (it is in " + registry.ProtectionKey + ", until `mam unprotect " + id + "`)"
	}
	if entry, near := rows.NearlyProtects(id); near {
		return fmt.Sprintf("is probably what %q in %s was to protect", entry, registry.ProtectionKey)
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
			argv := proc.Argv(process.PID)
			if strings.Contains(strings.Join(argv, " "), id) && use.IsHolder(argv) {
				holders = append(holders, process.PID)
			}
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders), nil
}
