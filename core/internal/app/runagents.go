package app

import (
	"context"
	"errors"
	"slices"
	"sync"

	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// The reasons for which a run stops agents.
const (
	stoppedByRun       = "run_ended"
	forNewConversation = "new_conversation"
)

// rosterFor is the team. For a run with agents of its own it is their models: the agents of the team file, whether
// they run or not, and the other running ones, all as if they worked in the run's tree.
func (a *App) rosterFor(options loop.Options) (roster, error) {
	team, err := a.loadRoster()
	if err != nil || options.Owner == "" {
		return team, err
	}
	file, err := teamfile.Trusted(a.Root)
	team.models = true
	team.rows = &registry.Registry{Sessions: slices.Clone(team.rows.Sessions)}
	for _, member := range MembersOf(file) {
		// The row has the multiplexer and the CLI's home with which the user started the team.
		if row := team.rows.Find(member.Row.Name); row != nil && row.Agent == member.Row.Agent {
			member.Row.Mux, member.Row.Server, member.Row.Socket = row.Mux, row.Server, row.Socket
			member.Row.Settings.Home = row.Settings.Home
		}
		member.Row.Status = registry.Running
		team.rows.Put(member.Row)
	}
	for i := range team.rows.Sessions {
		team.rows.Sessions[i].Pane.Cwd = options.Dir
	}
	return team, err
}

// renamed returns options in which each agent has the name that rename gives it.
func renamed(options loop.Options, rename func(string) string) loop.Options {
	options.Creator, options.Planner = rename(options.Creator), rename(options.Planner)
	options.Reviewers = slices.Clone(options.Reviewers)
	for i, name := range options.Reviewers {
		options.Reviewers[i] = rename(name)
	}
	options.Focus, options.Fallbacks = renamedKeys(options.Focus, rename), renamedKeys(options.Fallbacks, rename)
	return options
}

func renamedKeys[V any](byName map[string]V, rename func(string) string) map[string]V {
	if byName == nil {
		return nil
	}
	result := map[string]V{}
	for name, value := range byName {
		result[rename(name)] = value
	}
	return result
}

// startOwnAgents starts an agent in the run's tree for each that the options name, and has the options name those.
// With anew, the agents of an earlier run in that tree are dismissed first.
func (a *App) startOwnAgents(ctx context.Context, options *loop.Options, anew bool) error {
	models, err := a.rosterFor(*options)
	if err != nil {
		return err
	}
	var members []Member
	for _, name := range (loop.Record{Options: *options}).Agents() {
		member := MemberLike(*models.rows.Find(name), options.OwnName(name), options.Dir)
		member.Row.Owner = options.Owner
		members = append(members, member)
	}
	if anew {
		err = a.dismissOwnAgents(ctx, options.Owner)
	}
	if err == nil {
		err = a.startAgain(ctx, members)
	}
	*options = renamed(*options, options.OwnName)
	return err
}

// startAgain is StartAgents for agents that may have died.
func (a *App) startAgain(ctx context.Context, members []Member) error {
	for _, member := range members {
		agent, err := a.Team.Agent(member.Row.Name)
		if err == nil && agent.Status == registry.Running && !agent.Alive() {
			if _, err := a.Team.Stop(ctx, agent.Name, stoppedByRun); err != nil {
				return err
			}
		}
	}
	_, err := a.StartAgents(ctx, members)
	return err
}

// rowsWhere lists the agents for which wanted is true.
func (a *App) rowsWhere(wanted func(registry.Row) bool) ([]registry.Row, error) {
	rows, err := registry.Load(a.Root)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(rows.Sessions, func(row registry.Row) bool { return !wanted(row) }), nil
}

func (a *App) dismissOwnAgents(ctx context.Context, owner string) error {
	rows, err := a.rowsWhere(func(row registry.Row) bool { return row.Owner == owner })
	failures := make([]error, len(rows))
	var work sync.WaitGroup
	for i, row := range rows {
		work.Go(func() {
			defer debug.ExitOnPanic()
			failures[i] = a.Team.Dismiss(ctx, row.Name)
		})
	}
	work.Wait()
	return errors.Join(append(failures, err)...)
}

// releaseOwnAgents stops the agents of a run that has ended. They stay in the registry if a resume or the next task
// may want their conversations, and they stay running if one waits for a person.
func (a *App) releaseOwnAgents(ctx context.Context, record loop.Record, keepContext bool) {
	isOpen := func(job loop.JobRecord) bool { return job.Status == delegation.Running }
	owner, ctx := record.Options.Owner, context.WithoutCancel(ctx)
	if owner == "" || slices.ContainsFunc(record.Jobs, isOpen) {
		return
	}
	rows, err := a.rowsWhere(func(row registry.Row) bool {
		return row.Owner == owner && row.Status == registry.Running
	})
	if record.Outcome == loop.Approved && !keepContext {
		err = a.dismissOwnAgents(ctx, owner)
	} else if err == nil {
		_, err = a.StopAgents(ctx, rows, stoppedByRun)
	}
	if err != nil {
		a.user.Notef("warning: the run's agents may still be running, and `mam down` stops them: %v", err)
	}
}

// tidyAfterKill stops the agents that were started for a run which is over, in case it was killed before it could.
// The caller holds the lock of the run's store.
func (a *App) tidyAfterKill(ctx context.Context, record loop.Record) {
	// The agents of a later run have the same names, and may be waiting for a person.
	current, err := a.runs().OfWorktree(record.Options.Worktree).Current(loop.Full)
	if err == nil && current.Run != record.Run {
		return
	}
	a.dismissTemporary(ctx, record.Options)
	a.releaseOwnAgents(ctx, record, true)
}

// stopOwnAgentsAfter is for a run that could not start. An agent at a dialog stays, so that a person can answer it.
func (a *App) stopOwnAgentsAfter(ctx context.Context, options loop.Options, cause error) {
	if fault.KindOf(cause) != fault.NeedsPerson {
		a.releaseOwnAgents(ctx, loop.Record{Options: options}, true)
	}
}

// beginNewConversations restarts the run's agents with empty contexts. Their old conversations are kept.
func (a *App) beginNewConversations(ctx context.Context, options loop.Options) error {
	names := loop.Record{Options: options}.Agents()
	rows, err := a.rowsWhere(func(row registry.Row) bool {
		return slices.Contains(names, row.Name) && row.Status == registry.Running
	})
	if err != nil {
		return err
	}
	// An agent that runs this command would end it by stopping.
	caller, _ := session.Caller(&registry.Registry{Sessions: rows})
	rows = slices.DeleteFunc(rows, func(row registry.Row) bool { return row.Name == caller.Name })
	if err := a.refuseBusy(ctx, names); err != nil {
		return err
	}
	_, unstopped := a.StopAgents(ctx, rows, forNewConversation)
	if err := errors.Join(unstopped, a.finishNewConversations(ctx)); err != nil {
		return err
	}
	team, err := a.loadRoster()
	if err != nil {
		return err
	}
	return team.checkAgents(options)
}

// refuseBusy spares a job that the user has given to one of the agents. The jobs of an earlier run are ended anyway.
func (a *App) refuseBusy(ctx context.Context, names []string) error {
	earlier, _ := a.runs().Current(loop.Full)
	open, err := a.Jobs.OpenJobs(ctx)
	for _, job := range open {
		if slices.Contains(names, job.Session) && job.Kind != delegation.Onboard &&
			!slices.Contains(earlier.CreatedJobs, job.ID) {
			return fault.Refused.Errorf("%s is busy with job %s, which a new conversation would end; "+
				"wait for it, or add --keep-context", job.Session, job.ID)
		}
	}
	return err
}

// finishNewConversations starts the agents that beginNewConversations has stopped, also those of a killed process.
func (a *App) finishNewConversations(ctx context.Context) error {
	rows, err := a.rowsWhere(func(row registry.Row) bool {
		return row.Status == registry.Stopped && row.StopReason == forNewConversation
	})
	var members []Member
	for _, row := range rows {
		err = errors.Join(err, a.Team.LeaveConversation(ctx, row.Name))
		members = append(members, Member{Row: row})
	}
	if err == nil && len(members) > 0 {
		_, err = a.StartAgents(ctx, members)
	}
	return err
}
