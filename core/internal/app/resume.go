package app

import (
	"context"
	"errors"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// ResumeAgents resumes the named agent or, for an empty name, every agent that is not purged. It goes on past one that
// fails, and calls resumed for each that is back.
func (a *App) ResumeAgents(ctx context.Context, only string, resumed func(session.Agent, session.Resumption)) error {
	held, err := a.lockTeamForOne(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	names, err := a.namesToResume(only)
	if err != nil {
		return err
	}
	// Mending first means that a reboot needs no other command. A server that does not answer fails the command, but
	// does not hold up the agents of other servers.
	_, failed := a.MendDrift(ctx, false)
	for _, name := range names {
		back, how, err := a.Team.Resume(ctx, name)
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

func (a *App) namesToResume(only string) ([]string, error) {
	rows, err := registry.Load(a.Root)
	if err != nil {
		return nil, err
	}
	if only != "" {
		_, err = rows.Get(only)
		return []string{only}, err
	}
	var names []string
	for _, row := range rows.Sessions {
		if row.Status != registry.Terminated {
			names = append(names, row.Name)
		}
	}
	return names, nil
}
