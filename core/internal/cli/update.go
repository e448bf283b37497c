package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/workspace"
)

func updateCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "update", Usage: "replace the binary and the skills with the newest from their source",
		ArgsUsage: "[DIR]",
		Flags: []cli.Flag{
			textFlag("from", "take the release from this `SOURCE`: a checkout, a package or a git URL"),
			textFlag("to", "go to this tag, branch, commit or version (`REF`), and stay there; "+
				app.Latest+" goes back to the newest"),
			switchFlag("user", "update the mam in ~/.local/bin, even where the repository has its own"),
			restartFlag(), jsonFlag(),
		},
		Action: userOr(s.runUserUpdate, s.runUpdate),
	}
}

func updateRequest(c *cli.Context) app.UpdateRequest {
	return app.UpdateRequest{
		From: c.String("from"), To: c.String("to"), Restart: c.Bool("restart"), JSON: c.Bool("json"),
	}
}

func (s Streams) runUserUpdate(c *cli.Context) error {
	return app.UpdateForUser(c.Context, user{s}, updateRequest(c))
}

// runUpdate updates the install that the repository runs on.
func (s Streams) runUpdate(c *cli.Context) error {
	if _, err := workspace.FindOrBegin(); err != nil && !c.Args().Present() && workspace.RunsUserBinary() {
		return s.runUserUpdate(c)
	}
	return inNamedRoot(workspace.FindOrBegin, func(c *cli.Context, root workspace.Root) error {
		if err := app.HandOver(root, commandLine(c)); err != nil {
			return err
		}
		return app.Update(c.Context, root, user{s}, updateRequest(c), s.installRequest(c, root))
	})(c)
}
