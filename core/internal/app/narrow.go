package app

import (
	"context"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// stopIfNarrowed stops a running agent that may do more than desired allows, and reports whether it did. Left running,
// it would keep permissions that the user has taken away.
func (a *App) stopIfNarrowed(ctx context.Context, desired, row registry.Row) (stopped bool, err error) {
	running, err := a.Team.Bind(row)
	// A kind without signals is one whose permissions MAM cannot set, so a restart would change nothing.
	if err != nil || !running.Alive() || running.Kind.Silent || !row.Settings.Exceeds(desired.Settings) {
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
	a.user.Notef("%s: restarting, because %s has taken permissions away from it", row.Name, teamfile.Name)
	_, err = a.Team.Stop(ctx, row.Name, "restart")
	return true, err
}
