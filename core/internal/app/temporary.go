package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// Temporary agents last for one run.

// reviewOwner owns the reviewers of `mam review --with`. The loop lock lets one such review go on at a time.
const reviewOwner = "mam review"

func temporaryName(kind string) string { return "temporary-" + kind }

// prepareReviewers prepares one read-only reviewer of each kind. They work in an empty folder: a CLI runs the hooks of
// a folder that it is told to trust, and nobody has agreed to trust the repository.
func (a *App) prepareReviewers(ctx context.Context, with []string, file teamfile.File) ([]*session.Standby, error) {
	dir := runner.ReviewersFolder(a.Root)
	reviewers := make([]*session.Standby, len(with))
	var work parallel.Group
	for i, kind := range with {
		row := file.DesiredRow(teamfile.Member{
			Name: temporaryName(kind), Kind: kind, Role: registry.Reviewer, Permissions: registry.ReadOnly,
		})
		row.Pane.Cwd, row.Owner = dir, reviewOwner
		work.Go(func() (err error) {
			if err = os.MkdirAll(dir, 0o700); err == nil {
				row, err = a.Team.Plan(row)
			}
			if err == nil {
				reviewers[i], err = a.Team.Prepare(ctx, row)
			}
			return err
		})
	}
	return reviewers, work.Wait()
}

// fallbacksIn warns now of a stand-in whose CLI is missing, while the user is still there to install it.
func (a *App) fallbacksIn(file teamfile.File) map[string]loop.Fallback {
	for _, member := range file.Agents {
		kind, none := kinds.Named(member.Fallback.Kind)
		if none == nil && member.Fallback.Command == "" && kind.Name != member.Kind && !kind.OnPath() {
			a.user.Notef("warning: %s is not on the PATH, so it could not stand in for %s",
				kind.Executable, member.Name)
		}
	}
	return file.Fallbacks()
}

// startStandIn has an agent's stand-in running with that agent's permissions, in dir or else in its folder.
func (a *App) startStandIn(ctx context.Context, name, dir string, fallback loop.Fallback) error {
	standIn := loop.StandInName(name)
	if running, err := a.Team.Agent(standIn); err == nil && running.Owner != "" && running.CheckFit() == nil {
		return nil
	}
	replaced, err := a.Team.Agent(name)
	if err = errors.Join(err, a.Team.Dismiss(ctx, standIn)); err != nil {
		return err
	}
	row := MemberLike(replaced.Row, standIn, cmp.Or(dir, replaced.Pane.Cwd)).Row
	settings := &row.Settings
	if fallback.Kind != row.Agent || fallback.Command != "" { // These mean nothing to another program.
		settings.Command, settings.Args, settings.Effort, settings.Home = fallback.Command, nil, "", nil
	}
	row.Agent, row.Owner, settings.Model = fallback.Kind, name, fallback.Model
	_, err = a.create(ctx, row)
	return session.SettleElsewhere(err, row.Agent)
}

// tidyUp is not cut short by a signal, so that Ctrl-C leaves no agent and no checkout behind.
func (a *App) tidyUp(ctx context.Context, run *openRun, options loop.Options) {
	a.Team.DropStandbys()
	a.dismissTemporary(ctx, options)
	if options.Mode != loop.ReviewOnly {
		return
	}
	if err := run.RemoveReviewFolders(context.WithoutCancel(ctx)); err != nil {
		a.user.Notef("warning: the review has left files behind: %v", err)
	}
}

// dismissTemporary ends the reviewers of `--with` and the stand-ins of a run, those of a killed run among them.
// It only warns if it fails, because a run's outcome does not depend on it.
func (a *App) dismissTemporary(ctx context.Context, options loop.Options) {
	rows, err := registry.Load(a.Root)
	if err != nil {
		return
	}
	var stops sync.WaitGroup
	for _, row := range rows.Sessions {
		standsIn := slices.Contains(loop.Record{Options: options}.Agents(), row.Owner)
		if !standsIn && (row.Owner != reviewOwner || options.Mode != loop.ReviewOnly) {
			continue
		}
		stops.Go(func() {
			defer debug.ExitOnPanic()
			if err := a.Team.Dismiss(context.WithoutCancel(ctx), row.Name); err != nil {
				a.user.Notef("warning: %v; end it with `%s`", err, stopCommand(row.Name))
			}
		})
	}
	stops.Wait()
}
