package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
)

// What became of a member, besides the kinds of session.Resumption.
const (
	resultStarted     = "started"
	resultNeedsPerson = "needs a person"
	resultFailed      = "failed"
)

// muster brings every member of a trusted team file to a ready agent.
type muster struct {
	desk      *delegation.Desk
	file      teamfile.File
	rows      *registry.Registry
	worktrees *worktrees
}

// mustered is one member afterwards.
type mustered struct {
	agentJSON
	Result string `json:"result"`
	// Differs names the keys in which the agent is not as the file has it.
	Differs []string `json:"differs,omitempty"`
	Error   string   `json:"error,omitempty"`

	agent session.Agent
	err   error
}

// run onboards only when all have started, so that each is told of the whole team.
func (m muster) run(ctx context.Context) []*mustered {
	members := make([]*mustered, len(m.file.Agents))
	var work sync.WaitGroup
	for i, member := range m.file.Agents {
		members[i] = &mustered{}
		work.Go(func() { members[i].err = m.start(ctx, m.file.Wish(member), members[i]) })
	}
	work.Wait()
	for _, member := range members {
		if member.err == nil && (member.Result == resultStarted || member.Result == string(session.StartedAnew)) {
			m.desk.Team.Notef("%s: onboarding", member.agent.Name)
			work.Go(func() { member.err = onboardAgent(ctx, m.desk, &member.agent) })
		}
	}
	work.Wait()
	for i, member := range members {
		m.conclude(member, m.file.Wish(m.file.Agents[i]))
	}
	return members
}

func (m muster) conclude(member *mustered, wish registry.Row) {
	member.rowJSON = describeRow(wish)
	if a, err := m.desk.Team.Agent(wish.Name); err == nil {
		member.agentJSON = describeAgent(a)
	}
	if member.err == nil {
		return
	}
	if !strings.Contains(member.err.Error(), wish.Name) {
		member.err = fmt.Errorf("%s: %w", wish.Name, member.err)
	}
	if member.Result, member.Error = resultFailed, member.err.Error(); fault.KindOf(member.err) == fault.NeedsPerson {
		member.Result = resultNeedsPerson
	}
}

func (m muster) start(ctx context.Context, wish registry.Row, member *mustered) (err error) {
	team, row := m.desk.Team, m.rows.Find(wish.Name)
	if row == nil || row.Status == registry.Terminated {
		if err := m.prepare(ctx, wish); err != nil {
			return err
		}
		team.Notef("%s: starting", wish.Name)
		member.Result = resultStarted
		member.agent, err = createAgent(ctx, m.desk, wish, false)
		return err
	}
	fixed, loose := teamfile.Differences(wish, *row)
	if row.Status == registry.Running {
		member.Result, member.Differs = string(session.AlreadyRunning), slices.Concat(fixed, loose)
		return m.leaveRunning(ctx, *row, fixed, loose)
	}
	if member.Differs = fixed; len(fixed) > 0 {
		return fmt.Errorf("%s is not resumed: %s", wish.Name, replacement(wish.Name, fixed))
	}
	if err := m.prepare(ctx, wish); err != nil {
		return err
	}
	if err := team.Reconfigure(ctx, wish.Name, wish.Settings); err != nil {
		return err
	}
	team.Notef("%s: resuming", wish.Name)
	a, how, err := team.Resume(ctx, wish.Name)
	member.agent, member.Result = a, string(how)
	return err
}

func (m muster) prepare(ctx context.Context, wish registry.Row) error {
	if wish.Settings.Worktree == "" {
		return nil
	}
	return m.worktrees.prepare(ctx, m.desk.Team, wish.Settings.Worktree, m.file.Setup(wish.Settings.Worktree))
}

// leaveRunning only looks.
func (m muster) leaveRunning(ctx context.Context, row registry.Row, fixed, loose []string) error {
	if len(fixed) > 0 {
		m.desk.Team.Notef("warning: %s is left running: %s", row.Name, replacement(row.Name, fixed))
	} else if len(loose) > 0 {
		m.desk.Team.Notef("warning: %s runs with other settings than %s has (%s); `%s && mam up` applies them, and keeps its conversation",
			row.Name, teamfile.Name, strings.Join(loose, ", "), stopLine(row.Name))
	}
	a, err := m.desk.Team.Bind(row)
	if err != nil {
		return err
	}
	if !a.Alive() {
		return a.NotRunning()
	}
	status, _, err := a.Look(ctx)
	if status.State == agent.Blocked {
		return fault.NeedsPerson.Errorf("%s waits at a dialog (%s); answer it in its pane: %s", a.Name, status.Dialog, a.Attach())
	}
	return err
}

func replacement(name string, fixed []string) string {
	remedy := "give it another name in the file"
	if !slices.Contains(fixed, "role") { // a name keeps its role even through a purge
		remedy += ", or delete its conversation with `" + stopLine(name) + " --purge-conversation`"
	}
	return fmt.Sprintf("%s gives it another %s, which takes a new agent; %s, then run `mam up`", teamfile.Name, strings.Join(fixed, " and "), remedy)
}

func stopLine(name string) string { return text.ShellCommand("mam", "stop", "--session", name) }
