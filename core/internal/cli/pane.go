package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
)

// paneCommand is what a new pane runs.
func paneCommand() *cli.Command {
	return &cli.Command{
		Name: "pane", Hidden: true, ArgsUsage: "SOCKET",
		Action: func(c *cli.Context) error { return app.BecomeAgent(c.Context, c.Args().First()) },
	}
}

// acpCommand is what the pane of an agent that speaks the Agent Client Protocol runs.
func acpCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "acp", Hidden: true, ArgsUsage: "STATE-DIR",
		Action: func(c *cli.Context) error { return app.HostACPAgent(c.Context, c.Args().First(), s.Out) },
	}
}

// hookCommand is what an agent CLI's hooks run. It never exits 2, which some CLIs take as an order to block the turn.
func hookCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "hook", Hidden: true, ArgsUsage: "KIND STATE-DIR", SkipFlagParsing: true,
		Action: func(c *cli.Context) error { return app.RecordHook(c.Args().Get(0), c.Args().Get(1), s.In) },
	}
}

// guardCommand is what grok and hermes run before each tool call. It refuses the call by failing.
func guardCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "guard", Hidden: true, ArgsUsage: "STATE-DIR", SkipFlagParsing: true,
		Action: func(c *cli.Context) error { return app.JudgeToolCall(c.Args().First(), s.In) },
	}
}
