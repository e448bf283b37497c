package reset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
)

const stopReason = "reset"

// A step is never cut short: a signal only keeps the next one from starting.
type step struct {
	doing string
	do    func(context.Context, *entry) error
}

// renew takes one agent through the steps that it has left.
func (r *Reset) renew(ctx context.Context, e *entry) error {
	target, err := r.target(e)
	if err != nil {
		return err
	}
	var steps []step
	switch create := (step{"creating", r.create}); target.Stage {
	case ToPurge:
		steps = []step{{"stopping", r.stop}, {"purging", r.purge}, create}
	case ToCreate:
		steps = []step{create}
	case ToOnboard:
		steps = []step{{"onboarding", r.finishCreate}}
	case LeftAlone:
		r.team.Notef("warning: %s is left alone: %s", e.Name, target.Reason)
	}
	if target.Stage == ToPurge || target.Stage == ToCreate {
		r.awaitSiblings(ctx, e)
	}
	for _, next := range steps {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		r.team.Notef("%s: %s", e.Name, next.doing)
		if err := next.do(context.WithoutCancel(ctx), e); err != nil {
			return err
		}
	}
	return nil
}

// awaitSiblings lets the new agents of e's kind show their IDs first, so that none can be taken for e's.
func (r *Reset) awaitSiblings(ctx context.Context, e *entry) {
	otherKind := func(other *entry) bool { return other.Agent != e.Agent }
	siblings := slices.DeleteFunc(slices.Clone(r.spec.Agents), otherKind)
	// The wait at the end of the reset reports what is still missing.
	_ = r.awaitIDs(ctx, siblings)
}

func (r *Reset) stop(ctx context.Context, e *entry) error {
	a, err := r.team.Agent(e.Name)
	if err != nil {
		return err
	}
	if err := a.WakeServer(ctx); err != nil {
		return err
	}
	row, err := r.agents.StopInstance(ctx, e.Name, e.OldInstance, stopReason)
	if err != nil {
		return err
	}
	if row.ConversationID != "" {
		e.PreviousID = row.ConversationID
	}
	return r.save()
}

func (r *Reset) purge(ctx context.Context, e *entry) error {
	err := r.agents.Purge(ctx, e.Name, e.OldInstance, stopReason)
	if errors.Is(err, agent.ErrLeftBehind) {
		// The new agent never sees that file, so the reset has done its work.
		r.team.Notef("warning: %v", err)
		return nil
	}
	return err
}

func (r *Reset) create(ctx context.Context, e *entry) error {
	row, err := r.team.Plan(e.desiredRow())
	if err != nil {
		return err
	}
	a, err := r.agents.Create(ctx, row)
	if err != nil {
		return err
	}
	return r.onboard(ctx, e, a)
}

// finishCreate goes on with a create that was cut short. The new agent may be dead, at a dialog, or in the middle of
// its onboarding.
func (r *Reset) finishCreate(ctx context.Context, e *entry) error {
	job, err := r.jobs.AwaitOnboarding(ctx, e.OnboardingJob)
	if err != nil && !errors.Is(err, delegation.ErrNoJob) {
		return err
	}
	a, err := r.team.Agent(e.Name)
	if err != nil {
		return err
	}
	if a.Alive() {
		// An agent whose launch was cut short exits by itself, and is resumed below.
		if err := r.agents.AwaitReady(ctx, a); err != nil && a.Alive() {
			return err
		}
	}
	a, how, err := r.agents.Resume(ctx, e.Name)
	if err != nil {
		return err
	}
	if job.Status != delegation.Completed || how == session.StartedAnew {
		return r.onboard(ctx, e, a)
	}
	e.Onboarded = true
	return r.save()
}

func (r *Reset) onboard(ctx context.Context, e *entry, a session.Agent) error {
	e.OnboardingJob, e.Onboarded = delegation.NewID(), false
	if err := r.save(); err != nil {
		return err
	}
	if err := r.jobs.OnboardAs(ctx, &a, e.OnboardingJob); err != nil && !a.Alive() {
		return fault.Failed.Errorf("%s exited while it was being onboarded%s", a.Name, a.LastWords(ctx))
	} else if err != nil {
		return fmt.Errorf("%s is not onboarded: %w", a.Name, err)
	}
	e.Onboarded = true
	return r.save()
}
