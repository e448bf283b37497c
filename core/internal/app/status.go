package app

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// AgentStatus is an agent as it is now, with the job that it has.
type AgentStatus struct {
	session.AgentStatus
	Job string
}

// Status looks at every agent, and changes nothing. If a server does not answer, it returns what it could see beside
// that error. The list is nil if the registry cannot be read.
func (a *App) Status(ctx context.Context) ([]AgentStatus, error) {
	surveyed, unanswered := a.Team.Survey(ctx)
	if surveyed == nil {
		return nil, unanswered
	}
	open, err := a.Jobs.OpenJobs(ctx)
	jobOf := map[string]string{}
	for _, job := range open {
		if jobOf[job.Session] == "" || job.Status == delegation.Running {
			jobOf[job.Session] = job.ID
		}
	}
	team := make([]AgentStatus, len(surveyed))
	for i, status := range surveyed {
		team[i] = AgentStatus{status, jobOf[status.Name]}
		if status.Silent && status.State == agent.Idle && team[i].Job != "" {
			team[i].State = agent.Working
		}
	}
	return team, errors.Join(unanswered, err)
}

// RootStatus is what `mam status --json` has printed in one repository.
type RootStatus struct {
	Dir     string
	Printed json.RawMessage
	Err     error
}

// StatusOfAll asks every repository in which the user uses MAM, and goes on past one that cannot be read.
func StatusOfAll(ctx context.Context) (all []RootStatus) {
	for _, root := range usedRoots() {
		printed, err := statusOf(ctx, root)
		all = append(all, RootStatus{root.Dir, printed, err})
	}
	return all
}

// statusOf is the JSON of `mam status` in another root. A child gets it, so that the root's own binary reads its state.
// If a server does not answer, there is both a result and an error.
func statusOf(ctx context.Context, root workspace.Root) (json.RawMessage, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, "status", "--json")
	cmd.Env = append(os.Environ(), workspace.RootVariable+"="+root.Dir)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok && len(failed.Stderr) > 0 {
		err = errors.New(strings.TrimPrefix(strings.TrimSpace(string(failed.Stderr)), "mam: "))
	}
	return out, aboutRoot(root, err)
}
