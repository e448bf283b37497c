package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/workspace"
)

func attachCommand() *cli.Command {
	return &cli.Command{
		Name: "attach", Usage: "show an agent's screen in this terminal", ArgsUsage: "NAME",
		Action: inRoot(func(c *cli.Context, root workspace.Root) error {
			if c.NArg() != 1 {
				return usagef(c, "expected NAME after the flags, got %d arguments", c.NArg())
			}
			return app.Attach(root, c.Args().First())
		}),
	}
}
