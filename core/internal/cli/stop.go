package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
)

func stopCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "stop", Usage: "stop an agent; it can be resumed, unless its conversation is purged",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "session", Usage: "the agent's `NAME`"},
			kindCheckFlag(),
			&cli.StringFlag{Name: "reason", Usage: "`TEXT` to keep in the registry", Value: "manual"},
			&cli.BoolFlag{Name: "purge-conversation", Usage: "also delete the conversations that it began"},
			&cli.BoolFlag{Name: "yes", Usage: "purge without asking"},
			jsonFlag(),
		},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runStop(c, s, desk.Team) }),
	}
}

func runStop(c *cli.Context, s Streams, team *session.Team) error {
	if err := need(c, "session"); err != nil {
		return err
	}
	a, err := agentOfKind(team, c.String("session"), c.String("agent"))
	if err != nil {
		return err
	}
	if !c.Bool("purge-conversation") {
		_, err = team.Stop(c.Context, a.Name, c.String("reason"))
	} else {
		if !c.Bool("yes") {
			if err := s.confirm(c.Context, fmt.Sprintf("Stop %s and delete its conversation for good?", a.Name), "--yes"); err != nil {
				return err
			}
		}
		err = team.Purge(c.Context, a.Name, a.Instance.Instance, c.String("reason"))
	}
	if err != nil {
		return err
	}
	if a, err = team.Agent(a.Name); err != nil {
		return err
	}
	if c.Bool("json") {
		return s.printJSON(describeAgent(a))
	}
	s.printf("%s is %s", a.Name, a.Status)
	return nil
}

func kindCheckFlag() cli.Flag {
	return &cli.StringFlag{Name: "agent", Usage: "refuse unless the agent is of this `KIND`"}
}

// agentOfKind finds an agent, and checks its kind if one is named.
func agentOfKind(team *session.Team, name, kindName string) (session.Agent, error) {
	a, err := team.Agent(name)
	if err != nil || kindName == "" {
		return a, err
	}
	kind, err := kinds.Named(kindName)
	if err != nil {
		return a, fault.Usage.Errorf("%w", err)
	}
	if kind.Traits().Name != a.Kind.Traits().Name {
		return a, fmt.Errorf("%s is a %s agent, not %s; correct --agent or leave it out", a.Name, a.Agent, kindName)
	}
	return a, nil
}
