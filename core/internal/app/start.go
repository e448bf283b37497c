package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// The results of starting an agent, besides the kinds of session.Resumption.
const (
	resultStarted     = "started"
	resultNeedsPerson = "needs a person"
	resultFailed      = "failed"
)

// Member is an agent that StartAgents is to have ready.
type Member struct {
	// Row has at least a name, a kind and a role. The agent works in the worktree that its settings name, else in
	// Pane.Cwd, else in the control root.
	Row registry.Row
	// Setup is a shell command that makes the agent's folder fit for work. It runs once for each folder.
	Setup string
}

// MembersOf lists the agents of a trusted team file.
func MembersOf(file teamfile.File) []Member {
	members := make([]Member, len(file.Agents))
	for i, listed := range file.Agents {
		members[i].Row = file.DesiredRow(listed)
		if listed.Worktree != "" {
			members[i].Setup = file.Setup(listed.Worktree)
		}
	}
	return members
}

// MemberLike is a further agent with the CLI, the role, the server and the settings of row, which works in dir.
func MemberLike(row registry.Row, name, dir string) Member {
	settings := row.Settings
	settings.Worktree = ""
	return Member{Row: registry.Row{
		Name: name, Agent: row.Agent, Role: row.Role, Mux: row.Mux, Server: row.Server, Socket: row.Socket,
		Pane: registry.Pane{Cwd: dir}, Settings: settings,
	}}
}

// StartResult is what became of one member.
type StartResult struct {
	// Agent has only the desired row if the member never got into the registry.
	Agent  session.Agent
	Result string
	// Differs names the keys in which the agent is not as desired.
	Differs []string
	Err     error
}

// StartAgents creates the members that do not exist, resumes those that are stopped and checks those that run, all at
// the same time. It onboards the new custom agents only when all have started, so that each is told of the whole team.
// The error joins the members' errors. It is a fault.NeedsPerson only if a person is all that is missing.
func (a *App) StartAgents(ctx context.Context, members []Member) ([]StartResult, error) {
	rows, err := registry.Load(a.Root)
	if err != nil {
		return nil, err
	}
	folders := &folderPreparer{app: a}
	results := make([]StartResult, len(members))
	var work sync.WaitGroup
	for i, member := range members {
		prepare := func() error { return folders.prepare(ctx, member) }
		work.Go(func() {
			defer debug.ExitOnPanic()
			results[i] = a.startAgent(ctx, member.Row, rows.Find(member.Row.Name), prepare)
		})
	}
	work.Wait()
	for i := range results {
		if started := &results[i]; started.needsOnboarding() {
			a.user.Notef("%s: onboarding", started.Agent.Name)
			work.Go(func() {
				defer debug.ExitOnPanic()
				started.Err = a.Onboard(ctx, &started.Agent)
			})
		}
	}
	work.Wait()
	for i, member := range members {
		a.conclude(&results[i], member.Row)
	}
	return results, joinFailures(results)
}

// needsOnboarding is true only for an agent without signals, since nothing but a job shows that it works. Any other is
// told its role at launch or in its first brief, which costs no turn.
func (r StartResult) needsOnboarding() bool {
	isNew := r.Result == resultStarted || r.Result == string(session.StartedAnew)
	return r.Err == nil && isNew && r.Agent.Kind.Silent
}

func (a *App) startAgent(
	ctx context.Context, desired registry.Row, row *registry.Row, prepare func() error,
) StartResult {
	if row == nil || row.Status == registry.Terminated {
		if err := prepare(); err != nil {
			return StartResult{Err: err}
		}
		a.user.Notef("%s: starting", desired.Name)
		created, err := a.create(ctx, desired)
		return StartResult{Agent: created, Result: resultStarted, Err: err}
	}
	fixed, loose := teamfile.Differences(desired, *row)
	restarting, err := a.Team.StopIfUseless(ctx, row.Name)
	if err == nil && !restarting {
		restarting, err = a.stopIfNarrowed(ctx, desired, *row)
	}
	if err != nil {
		return StartResult{Differs: loose, Err: err}
	}
	if row.Status == registry.Running && !restarting {
		a.warnOfDifferences(row.Name, fixed, loose)
		err := a.checkRunning(ctx, *row)
		return StartResult{Result: string(session.AlreadyRunning), Differs: slices.Concat(fixed, loose), Err: err}
	}
	if len(fixed) > 0 {
		err := fmt.Errorf("%s is not resumed: %s", row.Name, a.explainReplacement(row.Name, fixed))
		return StartResult{Differs: fixed, Err: err}
	}
	if err := prepare(); err != nil {
		return StartResult{Err: err}
	}
	if err := a.Team.Reconfigure(ctx, row.Name, desired.Settings); err != nil {
		return StartResult{Err: err}
	}
	if row.StopReason == forNewConversation {
		a.user.Notef("%s: starting a new conversation", row.Name)
	} else {
		a.user.Notef("%s: resuming", row.Name)
	}
	resumed, how, err := a.Team.Resume(ctx, row.Name)
	return StartResult{Agent: resumed, Result: string(how), Err: err}
}

// checkRunning returns an error if an agent that the registry lists as running could not take a job.
func (a *App) checkRunning(ctx context.Context, row registry.Row) error {
	running, err := a.Team.Bind(row)
	if err != nil {
		return err
	}
	if !running.Alive() {
		return running.NotRunning()
	}
	status, _, err := running.Look(ctx)
	if status.State == agent.Blocked {
		return running.AtDialog(status.Dialog)
	}
	return err
}

// conclude gives the result the agent as it is now, and an error that names the agent.
func (a *App) conclude(result *StartResult, desired registry.Row) {
	var missing error
	if result.Agent, missing = a.Team.Agent(desired.Name); missing != nil {
		result.Agent.Row = desired
	}
	if result.Err == nil {
		return
	}
	if !strings.Contains(result.Err.Error(), desired.Name) {
		result.Err = fmt.Errorf("%s: %w", desired.Name, result.Err)
	}
	result.Result = resultFailed
	if fault.KindOf(result.Err) == fault.NeedsPerson {
		result.Result = resultNeedsPerson
	}
}

func joinFailures(results []StartResult) error {
	var failed error
	kind := fault.NeedsPerson
	for _, result := range results {
		failed = errors.Join(failed, result.Err)
		if result.Result == resultFailed {
			kind = fault.Failed
		}
	}
	if failed == nil {
		return nil
	}
	return kind.Errorf("%w", failed)
}

func (a *App) warnOfDifferences(name string, fixed, loose []string) {
	if len(fixed) > 0 {
		a.user.Notef("warning: %s is left running: %s", name, a.explainReplacement(name, fixed))
	} else if len(loose) > 0 {
		a.user.Notef("warning: %s runs with other settings than %s has (%s); `%s && mam up` applies them, "+
			"and keeps its conversation", name, teamfile.NameIn(a.Root), strings.Join(loose, ", "), stopCommand(name))
	}
}

// explainReplacement tells how to get an agent whose fixed keys are as the team file has them.
func (a *App) explainReplacement(name string, fixed []string) string {
	remedy := "give it another name in the file"
	// A name keeps its role even through a purge.
	if !slices.Contains(fixed, "role") {
		remedy += ", or delete its conversation with `" + stopCommand(name) + " --purge-conversation`"
	}
	return fmt.Sprintf("%s gives it another %s, which takes a new agent; %s, then run `mam up`",
		teamfile.NameIn(a.Root), strings.Join(fixed, " and "), remedy)
}

func stopCommand(name string) string { return text.ShellCommand("mam", "stop", "--session", name) }
