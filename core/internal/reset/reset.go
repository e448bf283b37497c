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

const defaultIDPatience = 30 * time.Second

// jobs is what a reset needs of the job service.
type jobs interface {
	OpenJobs(ctx context.Context) ([]delegation.Job, error)
	OnboardAs(ctx context.Context, a *session.Agent, id string) error
	AwaitOnboarding(ctx context.Context, id string) (delegation.Job, error)
}

// lifeCycle is the part of the team that starts and ends processes. Tests replace it, so that they need no pane.
type lifeCycle interface {
	StopInstance(ctx context.Context, name, instance, reason string) (registry.Row, error)
	Purge(ctx context.Context, name, instance, reason string) error
	Create(ctx context.Context, row registry.Row) (session.Agent, error)
	Resume(ctx context.Context, name string) (session.Agent, session.Resumption, error)
	AwaitReady(ctx context.Context, a session.Agent) error
	AwaitConversation(ctx context.Context, a session.Agent, patience time.Duration) (string, error)
	Follow(ctx context.Context, a *session.Agent, used bool) error
}

// Reset is one reset, new or unfinished.
type Reset struct {
	root   workspace.Root
	team   *session.Team
	agents lifeCycle
	jobs   jobs
	spec   *spec
	rerun  bool
	// notEmptied names the running agents whose contexts a new reset would empty, but this rerun does not.
	notEmptied []string
	// idPatience bounds each wait for conversation IDs that have to be discovered.
	idPatience time.Duration
}

// Open takes up the unfinished reset, or else picks the targets of a new one. It changes nothing.
func Open(ctx context.Context, team *session.Team, jobs jobs) (*Reset, error) {
	r := &Reset{root: team.Root, team: team, agents: team, jobs: jobs}
	var err error
	if r.idPatience, err = team.Settings.Seconds("MAM_ID_ORDER_WAIT_S", defaultIDPatience); err != nil {
		return nil, err
	}
	if r.spec, err = loadSpec(r.root); err != nil {
		return nil, Refusal(err)
	}
	// An agent that was launching when the loop lock was taken is either seen here or refused.
	rows, err := registry.LoadSettled(ctx, r.root)
	if err != nil {
		return nil, err
	}
	if r.rerun = r.spec != nil; r.rerun {
		r.takeUp(rows)
		return r, nil
	}
	r.spec = &spec{Version: specVersion}
	for _, row := range rows.Sessions {
		if r.exclusion(row, rows) == "" {
			r.spec.Agents = append(r.spec.Agents, entryOf(row))
		}
	}
	return r, nil
}

// takeUp brings an unfinished reset up to date with what the user has done since it began.
func (r *Reset) takeUp(rows *registry.Registry) {
	r.spec.migrate(r.root, rows)
	for _, row := range rows.Sessions {
		e := r.spec.find(row.Name)
		if e != nil && (row.Instance == e.OldInstance || row.Instance == e.NewInstance) {
			// The spec's settings would bring back permissions that the user has taken away.
			e.Settings = row.Settings
		}
		if r.exclusion(row, rows) == "" && (e == nil || r.describe(e, rows).Stage != ToPurge) {
			r.notEmptied = append(r.notEmptied, row.Name)
		}
	}
}

// Unfinished reports whether a reset has begun and not come to its end.
func Unfinished(root workspace.Root) bool {
	_, err := os.Stat(root.ResetSpec())
	return err == nil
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
		return fmt.Errorf("%w\nThe reset is unfinished. `mam reset` goes on with it, and purges no new conversation",
			err)
	}
	return os.Remove(r.root.ResetSpec())
}

// renewAll ends at the first failure. Whatever keeps one agent from starting would probably hit the others too, after
// they had been purged.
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
		default:
			// A refusal becomes a failure too, because its exit code would promise that nothing has changed.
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
	return r.describe(e, rows), nil
}
