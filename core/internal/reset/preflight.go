package reset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// Preflight refuses with every cause that stands in the reset's way. It changes nothing.
func (r *Reset) Preflight(ctx context.Context) error {
	rows, err := registry.Load(r.root)
	if err != nil {
		return err
	}
	causes := slices.Concat(r.lockObstacles(), r.jobObstacles(ctx))
	caller, _ := session.Caller(rows)
	for _, e := range r.spec.Agents {
		stage := r.describe(e, rows).Stage
		if stage != ToPurge && stage != ToCreate && stage != ToOnboard {
			continue
		}
		if e.Name == caller.Name {
			causes = append(causes,
				fmt.Errorf("the caller, %s, is itself a target; run the reset outside the team's panes", e.Name))
		}
		if err := r.checkTarget(ctx, e, stage); err != nil {
			causes = append(causes, err)
		}
	}
	return Refusal(causes...)
}

// Refusal lists the causes for which a reset does not begin. It is nil if there are none.
func Refusal(causes ...error) error {
	all := errors.Join(causes...)
	if all == nil {
		return nil
	}
	list := strings.ReplaceAll(all.Error(), "\n", "\n- ")
	return fault.Refused.Errorf("the reset is refused, and nothing was changed:\n- %s", list)
}

func (r *Reset) lockObstacles() (causes []error) {
	holder, held := r.root.LoopHolder()
	// While the lock is this process's or its wrapper's, an update can only be about to refuse itself.
	if held && holder.Name == workspace.HolderReset && (holder.PID == os.Getpid() || holder.PID == os.Getppid()) {
		return nil
	}
	if held {
		causes = append(causes, holder.Refusal())
	}
	if r.root.Updating() {
		causes = append(causes, workspace.ErrUpdating)
	}
	return causes
}

func (r *Reset) jobObstacles(ctx context.Context) (causes []error) {
	open, err := r.jobs.OpenJobs(ctx)
	if err != nil {
		return []error{err}
	}
	for _, job := range open {
		if e := r.spec.find(job.Session); e == nil || e.OnboardingJob != job.ID {
			causes = append(causes, job.Refusal())
		}
	}
	return causes
}

// checkTarget finds what would leave an agent stopped but not purged, or purged but not created again.
func (r *Reset) checkTarget(ctx context.Context, e *entry, stage Stage) error {
	source := r.root.Registry()
	if r.rerun {
		source = r.root.ResetSpec() + " (with the settings in " + source + ")"
	}
	var missing []string
	if e.Agent == "" {
		missing = append(missing, "agent")
	}
	if e.Role == "" {
		missing = append(missing, "role")
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s has no %s; complete it in %s", e.Name, strings.Join(missing, " and no "), source)
	}
	row, err := r.team.Plan(e.desiredRow())
	if err == nil {
		err = r.team.CheckExecutable(row)
	}
	if err != nil {
		return fmt.Errorf("%s could not be created again as %s has it: %w", e.Name, source, err)
	}
	if stage == ToPurge {
		return r.team.CheckPurge(ctx, e.Name)
	}
	return nil
}
