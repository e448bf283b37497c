package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

func resumeCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "resume", Usage: "bring a stopped agent back, with its conversation and settings",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "session", Usage: "the agent's `NAME`"},
			&cli.BoolFlag{Name: "all", Usage: "every agent that is not purged"},
			jsonFlag(),
		},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runResume(c, s, desk) }),
	}
}

func runResume(c *cli.Context, s Streams, desk *delegation.Desk) error {
	if c.Bool("all") == (c.String("session") != "") {
		return usagef(c, "give either --session or --all")
	}
	names, err := namesToResume(desk.Team.Root, c.String("session"))
	if err != nil {
		return err
	}
	// So that a reboot needs no other command first. A server that does not answer fails the command, but holds up no other's agents.
	_, err = mendDrift(c.Context, desk, false)
	resumed, failures := []agentJSON{}, []error{err}
	for _, name := range names {
		a, how, err := desk.Team.Resume(c.Context, name)
		if failures = append(failures, err); c.Err() != nil {
			break
		} else if err != nil {
			continue
		}
		resumed = append(resumed, describeAgent(a))
		if how == session.StartedAnew {
			s.notef("note: %s had no conversation on disk yet", name)
		}
		if !c.Bool("json") {
			s.printf("%s: %s. Attach with: %s", name, how, a.Attach())
		}
	}
	if c.Bool("json") {
		failures = append(failures, s.printJSON(map[string]any{"sessions": resumed}))
	}
	return errors.Join(failures...)
}

func namesToResume(root workspace.Root, only string) ([]string, error) {
	rows, err := registry.Load(root)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, row := range rows.Sessions {
		if row.Status != registry.Terminated {
			names = append(names, row.Name)
		}
	}
	if only != "" {
		_, err = rows.Get(only)
		names = []string{only}
	}
	return names, err
}

func resolveCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "resolve-id", Usage: "print the conversation ID of a workspace's agent, or an empty line",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "workspace", Usage: "the `DIR` that the agent works in"},
			&cli.StringFlag{Name: "agent", Usage: "its `KIND`"},
			&cli.StringFlag{Name: "session", Usage: "its `NAME`, where the workspace has several of that kind"},
		},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runResolve(c, s, desk.Team) }),
	}
}

func runResolve(c *cli.Context, s Streams, team *session.Team) error {
	if err := need(c, "workspace", "agent"); err != nil {
		return err
	}
	kind, err := kinds.Named(c.String("agent"))
	if err != nil {
		return fault.Usage.Errorf("%w", err)
	}
	dir, err := workspace.RealDir(c.String("workspace"))
	if err != nil {
		return fault.Usage.Errorf("the workspace %w", err)
	}
	rows, err := registry.Load(team.Root)
	if err != nil {
		return err
	}
	var ids []string
	for _, row := range rows.Sessions {
		if !row.WorksIn(dir) || row.Agent != kind.Traits().Name || row.Status == registry.Terminated ||
			c.IsSet("session") && row.Name != c.String("session") {
			continue
		}
		if a, err := team.Bind(row); err == nil {
			row = a.Followed(rows)
		}
		if kind.ValidID(row.ConversationID) && !rows.IsOrchestrator(row.ConversationID) {
			ids = append(ids, row.ConversationID)
		}
	}
	if len(ids) > 1 {
		s.notef("note: %d such agents work there; name one with --session", len(ids))
	}
	if len(ids) != 1 {
		ids = []string{""}
	}
	s.printf("%s", ids[0])
	return nil
}
