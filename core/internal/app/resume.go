package app

import (
	"context"
	"errors"
	"slices"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// ResumeAgents resumes the named agent or, for an empty name, every agent that is not purged. It goes on past one that
// fails, and calls resumed for each that is back.
func (a *App) ResumeAgents(ctx context.Context, only string, resumed func(session.Agent, session.Resumption)) error {
	held, err := a.lockTeamForOne(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	rows, err := a.rowsToResume(only)
	if err != nil {
		return err
	}
	// Mending first means that a reboot needs no other command. A server that does not answer fails the command, but
	// does not hold up the agents of other servers.
	_, failed := a.MendDrift(ctx, false)
	file, _ := teamfile.Load(a.Root)
	for _, row := range rows {
		if err := refuseNarrowed(a.Root, file, row); err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		back, how, err := a.Team.Resume(ctx, row.Name)
		failed = errors.Join(failed, err)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			continue
		}
		resumed(back, how)
	}
	return failed
}

func (a *App) rowsToResume(only string) ([]registry.Row, error) {
	rows, err := registry.Load(a.Root)
	if err != nil {
		return nil, err
	}
	if only != "" {
		row, err := rows.Get(only)
		return []registry.Row{row}, err
	}
	isPurged := func(row registry.Row) bool { return row.Status == registry.Terminated }
	return slices.DeleteFunc(rows.Sessions, isPurged), nil
}
