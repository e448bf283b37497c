package loop

import (
	"context"

	"multi-agent-mux/core/internal/delegation"
)

func (r *Runner) plan(ctx context.Context) error {
	got, err := r.ask(ctx, request{agent: r.Options.Planner, kind: delegation.Plan, template: "plan"})
	if err != nil {
		return err
	}
	return r.takePlan(got)
}

func (r *Runner) critique(ctx context.Context) error {
	got, err := r.ask(ctx, request{agent: r.Options.Creator, kind: delegation.Critique, template: "critique"})
	if err != nil {
		return err
	}
	r.Critique = got.job
	return r.moveTo(StepRefine)
}

func (r *Runner) refine(ctx context.Context) error {
	critique, err := r.Desk.Report(r.Critique)
	if err != nil {
		return err
	}
	got, err := r.ask(ctx, request{agent: r.Options.Planner, kind: delegation.Refine, template: "refine", facts: facts{Answer: critique}})
	if err != nil {
		return err
	}
	r.Talks++
	return r.takePlan(got)
}

func (r *Runner) takePlan(got answer) error {
	r.CurrentPlan = got.report
	switch {
	case r.Talks < r.Options.PlanTalk:
		return r.moveTo(StepCritique)
	case r.Options.Mode == PlanOnly:
		return conclude(Planned, "%s has made a plan", r.Options.Planner)
	case r.Options.ApprovePlan:
		return r.moveTo(StepApprovePlan)
	}
	return r.moveTo(StepImplement)
}

func (r *Runner) approvePlan(ctx context.Context) error {
	if err := r.save(); err != nil {
		return err
	}
	r.Progress.Notef("The plan of %s:\n\n%s", r.Options.Planner, r.CurrentPlan)
	if err := r.Progress.Confirm(ctx, "Implement this plan?"); err != nil {
		return err
	}
	return r.moveTo(StepImplement)
}

// replan answers a reviewer's escalation.
func (r *Runner) replan(ctx context.Context) error {
	objections, err := r.standingReports()
	if err != nil {
		return err
	}
	got, err := r.ask(ctx, request{
		agent: r.Options.Planner, kind: delegation.Refine, template: "replan",
		facts: facts{Objections: objections}, attachments: []string{r.workFile(DiffFile)},
	})
	if err != nil {
		return err
	}
	r.CurrentPlan = got.report
	return r.moveTo(StepFix)
}
