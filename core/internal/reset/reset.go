// Package reset gives the control root's resident agents an empty context: each is purged and created again.
package reset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// Reset is one reset, new or unfinished.
type Reset struct {
	root  workspace.Root
	team  *session.Team
	desk  *delegation.Desk
	spec  *spec
	rerun bool
	// idPatience bounds each wait for conversation IDs that have to be discovered.
	idPatience time.Duration
}

// Open takes up the unfinished reset, or else picks the targets of a new one. It changes nothing.
func Open(ctx context.Context, desk *delegation.Desk) (*Reset, error) {
	r := &Reset{root: desk.Team.Root, team: desk.Team, desk: desk}
	var err error
	if r.idPatience, err = r.team.Settings.Seconds("MAM_ID_ORDER_WAIT_S", 30*time.Second); err != nil {
		return nil, err
	}
	if r.spec, err = loadSpec(r.root); err != nil {
		return nil, refusal(err)
	}
	if r.rerun = r.spec != nil; r.rerun {
		return r, nil
	}
	// An agent that was launching when the loop lock was taken is either seen here or refused.
	rows, err := registry.LoadSettled(ctx, r.root)
	if err != nil {
		return nil, err
	}
	r.spec = &spec{Version: specVersion}
	for _, row := range rows.Sessions {
		if r.exclusion(row, rows) == "" {
			r.spec.Agents = append(r.spec.Agents, entryOf(row))
		}
	}
	return r, nil
}

// Run resets one agent at a time, under the loop lock. The spec stays unless it returns nil.
func (r *Reset) Run(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil || len(r.spec.Agents) == 0 {
		return err
	}
	if err := r.save(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { r.team.Notef("finishing the step under way, and starting no other") })()
	if err := r.renewAll(ctx); err != nil {
		return fmt.Errorf("%w\nThe reset is unfinished. `mam reset` goes on with it, and purges no new conversation", err)
	}
	return os.Remove(r.root.ResetSpec())
}

// renewAll ends at the first failure: what keeps one agent from starting would likely cost the others their panes too.
func (r *Reset) renewAll(ctx context.Context) error {
	var inUse []error
	for _, e := range r.spec.Agents {
		switch err := r.renew(ctx, e); {
		case err == nil:
		case fault.KindOf(err) == fault.InUse:
			r.team.Notef("%s: stays stopped, because its conversation is in use", e.Name)
			inUse = append(inUse, err)
		case fault.KindOf(err) == fault.NeedsPerson:
			return errors.Join(append([]error{err}, inUse...)...)
		default: // also a refusal: by now something has changed
			return fault.Failed.Errorf("%w", errors.Join(append(inUse, err)...))
		}
	}
	pending := r.awaitIDs(ctx, r.spec.Agents)
	if len(inUse) > 0 {
		return errors.Join(append(inUse, pending)...)
	}
	return errors.Join(pending, context.Cause(ctx))
}

func (r *Reset) save() error { return statefile.WriteJSON(r.root.ResetSpec(), r.spec) }

func (r *Reset) target(e *entry) (Target, error) {
	rows, err := registry.Load(r.root)
	if err != nil {
		return Target{}, err
	}
	return r.standing(e, rows), nil
}
