package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

func removeCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "remove", Usage: "remove what was installed, and keep state and reports", ArgsUsage: "[DIR]",
		Flags: []cli.Flag{
			switchFlag("user", "remove the mam in ~/.local/bin, with its completion files"),
			switchFlag("purge-state", "also delete MAM's files in .mam/ and .agents/reports/"),
			switchFlag("yes", "do not ask before --purge-state"),
			jsonFlag(),
		},
		Action: userOr(s.runUserRemove, inNamedRoot(workspace.Find, s.runRemove)),
	}
}

func removeRequest(c *cli.Context) app.RemoveRequest {
	return app.RemoveRequest{PurgeState: c.Bool("purge-state"), Confirmed: c.Bool("yes")}
}

func (s Streams) runRemove(c *cli.Context, root workspace.Root) error {
	if err := app.HandOver(root, commandLine(c)); err != nil {
		return err
	}
	result, err := app.Remove(c.Context, root, user{s}, removeRequest(c))
	if err != nil {
		return err
	}
	return s.show(c, present.Removed(result, root))
}

func (s Streams) runUserRemove(c *cli.Context) error {
	result, err := app.RemoveForUser(c.Context, user{s}, removeRequest(c))
	if err != nil {
		return err
	}
	return s.show(c, present.RemovedForUser(result))
}
