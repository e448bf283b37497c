package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
)

// planFile is the plan among a run's exported files. While the plan awaits approval, the user may edit it there.
const planFile = "plan.md"

func (r *Runner) planPath(run string) string { return filepath.Join(r.Store.ExportDir(run), planFile) }

func (r *Runner) confirmPlan(ctx context.Context, state loop.State) (loop.Event, error) {
	if err := r.export(ctx, state.Record); err != nil {
		return nil, err
	}
	r.User.Notef("The plan:\n\n%s\n\nTo change it, edit %s before you approve it.",
		strings.TrimSpace(state.CurrentPlan), r.planPath(state.Run))
	if err := r.User.Confirm(ctx, "Implement this plan?", "`mam loop --resume`"); err != nil {
		return nil, err
	}
	plan, err := r.editedPlan(state)
	return loop.Confirmed{Plan: plan}, err
}

// takeEditedPlan comes before anything that could overwrite or pass over the user's edit.
func (r *Runner) takeEditedPlan() error {
	if r.state.Step != loop.StepApprovePlan {
		return nil
	}
	plan, err := r.editedPlan(r.state)
	if err == nil {
		r.apply(loop.PlanEdited{Plan: plan})
	}
	return err
}

// editedPlan is the plan as the user has left it in the run's exported files.
func (r *Runner) editedPlan(state loop.State) (string, error) {
	path := r.planPath(state.Run)
	plan, err := text.ReadUserFile(path, delegation.ReportLimit)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && plan == secret.Mask(state.CurrentPlan):
		return state.CurrentPlan, nil
	case err == nil && strings.TrimSpace(plan) == "":
		err = fmt.Errorf("%s is empty; write the plan there, or delete the file to get the last one back", path)
	}
	if err != nil {
		return "", fault.Failed.Errorf("the edited plan cannot be used: %w", err)
	}
	return secret.Unmask(plan, state.CurrentPlan), nil
}
