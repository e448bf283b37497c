package cli

import (
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

type rowJSON struct {
	Name           string          `json:"name"`
	Agent          string          `json:"agent"`
	Role           registry.Role   `json:"role"`
	Status         registry.Status `json:"status"`
	ConversationID string          `json:"conversation_id"`
	Mux            string          `json:"mux"`
	Server         string          `json:"server"`
	Label          string          `json:"label"`
	Pane           paneJSON        `json:"pane"`
}

type paneJSON struct {
	ID  string `json:"id"`
	PID int    `json:"pid"`
	Cwd string `json:"cwd"`
}

// agentJSON is the result of a command that starts or stops an agent.
type agentJSON struct {
	rowJSON
	Attach string `json:"attach,omitempty"`
}

type statusJSON struct {
	rowJSON
	State agent.State   `json:"state"`
	Drift session.Drift `json:"drift"`
	Job   string        `json:"job"`
}

func describeRow(row registry.Row) rowJSON {
	return rowJSON{row.Name, row.Agent, row.Role, row.Status, row.ConversationID, row.Mux, row.Server, row.Label, paneJSON{row.Pane.ID, row.Pane.PID, row.Pane.Cwd}}
}

func describeAgent(a session.Agent) agentJSON {
	described := agentJSON{rowJSON: describeRow(a.Row)}
	if a.Status == registry.Running {
		described.Attach = a.Attach()
	}
	return described
}

const noAgentYet = "There is no agent yet. Start a team with `mam up` or `mam create`."

func statusCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show the team, and where the registry and the panes disagree; it changes nothing",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "watch", Usage: "keep showing the run that is going, or else the team, until Ctrl-C"}, jsonFlag()},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runStatus(c, s, desk) }),
	}
}

func runStatus(c *cli.Context, s Streams, desk *delegation.Desk) error {
	if c.Bool("watch") {
		return runWatch(c, s, desk)
	}
	team, err := teamStatus(c.Context, desk)
	switch {
	case team == nil:
		return err
	case c.Bool("json"):
		return errors.Join(err, s.printJSON(map[string]any{"sessions": team}))
	case len(team) == 0:
		s.printf(noAgentYet)
		return err
	}
	rows := [][]string{{"NAME", "AGENT", "ROLE", "STATUS", "STATE", "DRIFT", "SERVER", "JOB"}}
	for _, a := range team {
		rows = append(rows, []string{a.Name, a.Agent, string(a.Role), string(a.Status), string(a.State), string(a.Drift), a.Mux + ":" + a.Server, a.Job})
	}
	s.printf("%s", table(rows))
	return err
}

// teamStatus returns what it could see beside the error of a server that does not answer.
func teamStatus(ctx context.Context, desk *delegation.Desk) ([]statusJSON, error) {
	sightings, unanswered := desk.Team.Survey(ctx)
	if sightings == nil {
		return nil, unanswered
	}
	open, err := desk.OpenJobs(ctx)
	jobOf := map[string]string{}
	for _, job := range open {
		if jobOf[job.Session] == "" || job.Status == delegation.Running {
			jobOf[job.Session] = job.ID
		}
	}
	team := make([]statusJSON, len(sightings))
	for i, seen := range sightings {
		team[i] = statusJSON{describeRow(seen.Row), seen.State, seen.Drift, jobOf[seen.Name]}
		if seen.Silent && seen.State == agent.Idle && team[i].Job != "" {
			team[i].State = agent.Working
		}
	}
	return team, errors.Join(unanswered, err)
}
