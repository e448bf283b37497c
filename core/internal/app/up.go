package app

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/teamfile"
)

const trustCaveat = `Commands run as you, and the agents may run a verify command without asking.
Each CLI is told that this folder is trusted, so it loads the folder's own settings and hooks.`

// Up starts the team of the team file, after the user has agreed to the file; trust agrees without being asked.
// The results are nil if it did not get as far as starting agents.
func (a *App) Up(ctx context.Context, trust bool) (teamfile.File, []StartResult, error) {
	held, err := a.lockTeam(ctx)
	if err != nil {
		return teamfile.File{}, nil, err
	}
	defer held.Release()
	file, err := a.agreeOnTeam(ctx, trust)
	if err != nil {
		return file, nil, err
	}
	_, unmended := a.MendDrift(ctx, false)
	results, err := a.StartAgents(ctx, MembersOf(file))
	if results == nil {
		return file, nil, err
	}
	a.noteOutsiders(file)
	if unmended != nil {
		err = fault.Failed.Errorf("%w", errors.Join(unmended, err))
	}
	return file, results, err
}

// agreeOnTeam returns the team file as it was when the user trusted it.
func (a *App) agreeOnTeam(ctx context.Context, trust bool) (teamfile.File, error) {
	file, err := teamfile.Load(a.Root)
	if errors.Is(err, fs.ErrNotExist) {
		if err = teamfile.Propose(a.Root); err == nil {
			a.user.Notef("There was no team file, so here is a proposal, written to %s.", teamfile.Path(a.Root))
			file, err = teamfile.Load(a.Root)
		}
	}
	if err != nil {
		return file, err
	}
	if len(file.Agents) == 0 {
		return file, errors.New(teamfile.NameIn(a.Root) +
			" lists no agent; add some under `agents:`, or delete the file to have a team proposed")
	}
	terms, err := teamfile.Terms(a.Root, file)
	notify := a.Team.Settings.RepositoryNotify
	notifyTerms := teamfile.NotifyTerms(a.Root, notify)
	if err != nil || terms+notifyTerms == "" {
		return file, err
	}
	shown, question := strings.TrimSpace(terms+"\n\n"+notifyTerms)+"\n\n"+trustCaveat, "Trust it, and start the team?"
	if terms == "" {
		shown, question = notifyTerms, "Trust it?"
	}
	a.user.Notef("%s", shown)
	if !trust {
		err = a.user.Confirm(ctx, question, "`mam up --trust`")
	}
	if terms == "" && fault.KindOf(err) == fault.Unconfirmed {
		// The team itself is trusted, and can work without notifications.
		a.user.Notef("warning: that command is not run until you trust it, on a terminal or with `mam up --trust`")
		return file, nil
	} else if err != nil {
		return file, err
	}
	return file, teamfile.Trust(a.Root, file, notify)
}

// noteOutsiders names the running agents that the team file does not list.
func (a *App) noteOutsiders(file teamfile.File) {
	rows, err := registry.Load(a.Root)
	if err != nil {
		return
	}
	for _, row := range rows.Running() {
		isListed := slices.ContainsFunc(file.Agents, func(m teamfile.Member) bool { return m.Name == row.Name })
		if !isListed && row.Owner == "" {
			a.user.Notef("note: %s is running, but is not in %s; loops count it in until `%s`",
				row.Name, teamfile.NameIn(a.Root), stopCommand(row.Name))
		}
	}
}
