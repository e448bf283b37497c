package app

import (
	"context"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// The checks in this file run under update admission, so what they find idle stays idle.

// checkNoWork mends drift, refuses while a loop, a reset or a job is under way, and returns the agents that run.
func checkNoWork(ctx context.Context, root workspace.Root, user User) ([]registry.Row, error) {
	if holder, held := root.LoopHolder(); held {
		return nil, holder.Refusal()
	}
	a, err := Open(root, user)
	if err != nil {
		return nil, err
	}
	// Nothing new can start, but a `mam down` or a `mam stop` may still be at work.
	team, err := a.takeTeamLock(ctx, lock.Exclusive)
	if err != nil {
		return nil, err
	}
	defer team.Release()
	if _, err := a.MendDrift(ctx, false); err != nil {
		return nil, err
	}
	open, err := a.Jobs.OpenJobs(ctx)
	if err != nil {
		return nil, err
	}
	if len(open) > 0 {
		return nil, open[0].Refusal()
	}
	rows, err := registry.Load(root)
	if err != nil {
		return nil, err
	}
	return rows.Running(), nil
}

// checkIdle is checkNoWork for an update, which is also refused by running agents unless it may restart them.
func checkIdle(ctx context.Context, root workspace.Root, user User, restart bool) ([]registry.Row, error) {
	running, err := checkNoWork(ctx, root, user)
	if err != nil || len(running) == 0 {
		return nil, err
	}
	if !restart {
		return nil, refuseRunning(running, "add --restart to stop and resume them, or stop them with `mam down`")
	}
	lineage := proc.OwnLineage()
	for _, row := range running {
		if slices.Contains(lineage, row.Process()) {
			return nil, fault.Refused.Errorf(
				"--restart would stop %s, which runs this command; run it outside the team's panes", row.Name)
		}
	}
	return running, nil
}

// checkUnused is checkNoWork for a removal, which is also refused by running agents.
func checkUnused(ctx context.Context, root workspace.Root, user User) error {
	running, err := checkNoWork(ctx, root, user)
	if err == nil && len(running) > 0 {
		return refuseRunning(running, "stop them with `mam down`")
	}
	return err
}

func refuseRunning(running []registry.Row, remedy string) error {
	var names []string
	for _, row := range running {
		names = append(names, row.Name)
	}
	return fault.Refused.Errorf("agents are running (%s); %s", strings.Join(names, ", "), remedy)
}
