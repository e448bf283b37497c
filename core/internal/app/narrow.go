package app

import (
	"context"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// refuseNarrowed refuses an agent that has more permissions than the team file now gives it. The file need not be
// trusted, because it is only a reason to refuse.
func refuseNarrowed(root workspace.Root, file teamfile.File, row registry.Row) error {
	for _, listed := range file.Agents {
		if listed.Name == row.Name && exceeds(row, file.DesiredRow(listed)) {
			return fault.Refused.Errorf("%s still has permissions that %s has taken away; run `mam up` first",
				row.Name, teamfile.NameIn(root))
		}
	}
	return nil
}

// exceeds is false for a kind without signals. MAM cannot set its permissions, so a restart would change nothing.
func exceeds(row, desired registry.Row) bool {
	kind, _ := kinds.Named(row.Agent)
	return !kind.Silent && row.Settings.Exceeds(desired.Settings)
}

// stopIfNarrowed stops a running agent that may do more than desired allows, and reports whether it did. Left running,
// it would keep permissions that the user has taken away.
func (a *App) stopIfNarrowed(ctx context.Context, desired, row registry.Row) (stopped bool, err error) {
	running, err := a.Team.Bind(row)
	if err != nil || !running.Alive() || !exceeds(row, desired) {
		return false, err
	}
	open, err := a.Jobs.OpenJobs(ctx)
	if err != nil {
		return false, err
	}
	_, looping := a.Root.LoopHolder()
	hasJob := slices.ContainsFunc(open, func(job delegation.Job) bool { return job.Session == row.Name })
	caller, _ := session.Caller(&registry.Registry{Sessions: []registry.Row{row}})
	if looping || hasJob || running.Glance().State == agent.Working || caller.Name == row.Name {
		return false, fmt.Errorf("%s still has permissions that %s has taken away, and is at work; "+
			"wait for it, or interrupt it with `%s`", row.Name, teamfile.NameIn(a.Root), stopCommand(row.Name))
	}
	a.user.Notef("%s: stopping, because %s has taken permissions away from it", row.Name, teamfile.Name)
	_, err = a.Team.Stop(ctx, row.Name, "restart")
	return true, err
}
