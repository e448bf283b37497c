package cli

import (
	"io"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
)

// paneCommand is what a new pane runs.
func paneCommand() *cli.Command {
	return &cli.Command{
		Name: "pane", Hidden: true, ArgsUsage: "SOCKET",
		Action: func(c *cli.Context) error { return session.BecomeAgent(c.Context, c.Args().First()) },
	}
}

// hookCommand is what an agent CLI's hooks run. It never exits 2, which some CLIs take as an order to block the turn.
func hookCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "hook", Hidden: true, ArgsUsage: "KIND STATE-DIR", SkipFlagParsing: true,
		Action: func(c *cli.Context) error {
			kind, err := kinds.Named(c.Args().Get(0))
			if err != nil {
				return err
			}
			payload, err := io.ReadAll(io.LimitReader(s.In, 4*delegation.ReportLimit))
			if err != nil {
				return err
			}
			return agent.Record(c.Args().Get(1), kind.Hook(payload))
		},
	}
}
