package session

import (
	"context"
	"os"
	"slices"

	"multi-agent-mux/core/internal/registry"
)

// Dismiss stops an agent that has an owner, and takes it out of the registry. Its conversation stays with its CLI.
// It leaves any other agent of that name alone, since that one is the user's.
func (t *Team) Dismiss(ctx context.Context, name string) error {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return err
	}
	row := rows.Find(name)
	if row == nil || row.Owner == "" {
		return nil
	}
	return t.withInstance(ctx, name, row.Instance, func(a *Agent) error {
		if err := t.stopEveryCopy(ctx, a, "dismissed"); err != nil {
			return err
		}
		_ = os.RemoveAll(a.StateDir)
		return registry.Update(ctx, t.Root, func(rows *registry.Registry) error {
			rows.Sessions = slices.DeleteFunc(rows.Sessions, func(row registry.Row) bool { return row.Name == name })
			return nil
		})
	})
}
