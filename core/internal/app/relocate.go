package app

import (
	"context"
	"errors"
	"os"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// claimState makes state that was moved, copied or recovered this root's own. Each step can be repeated, and the
// registry is written last, so that the next command finishes the work of one that was killed.
func (a *App) claimState(ctx context.Context) error {
	// A registry that cannot be read is reported by the commands that need it.
	if rows, err := registry.Load(a.Root); err != nil || rows.Origin == nil && !rows.Recovered {
		return nil
	}
	var origin *workspace.Origin
	err := registry.Update(ctx, a.Root, func(rows *registry.Registry) error {
		if origin = rows.Origin; origin == nil {
			return nil
		}
		if err := a.Root.RelinkWorktrees(*origin); err != nil {
			return err
		}
		if origin.Moved {
			return a.takeOver(workspace.Root{Dir: origin.Dir}, rows)
		}
		// What was under way in the original when it was copied goes on there, and not here.
		return errors.Join(os.RemoveAll(a.Root.ResetSpec()), a.Root.ForgetFreeze())
	})
	switch {
	case err != nil || origin == nil:
		return err
	case origin.Moved:
		a.user.Notef("note: this repository has moved here from %s; `mam up` starts its agents here", origin.Dir)
	default:
		a.user.Notef("note: this is a copy of %s, which keeps its agents; `mam up` starts a team here", origin.Dir)
	}
	return nil
}

// takeOver brings along what the user's own state holds under the root's former path.
func (a *App) takeOver(former workspace.Root, rows *registry.Registry) error {
	if !rows.WasUsedIn(former) {
		return nil
	}
	if err := teamfile.MoveTrust(former, a.Root); err != nil {
		return err
	}
	// Without this record the next update only asks.
	_ = os.Rename(chosenSourceFile(former), chosenSourceFile(a.Root))
	return errors.Join(registry.ForgetSpare(former), former.Forget())
}
