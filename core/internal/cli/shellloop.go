package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

// shellLoopCommand is the plumbing that only the shell loop calls.
func shellLoopCommand(s Streams) *cli.Command {
	return &cli.Command{Name: "shell-loop", Hidden: true, Subcommands: []*cli.Command{
		{Name: "run", Action: s.withApp(func(c *cli.Context, mam *app.App) error {
			return mam.RunShellLoopAsChild(c.Context)
		})},
		{
			Name: "verify", ArgsUsage: "CMD", Flags: []cli.Flag{textFlag("dir", ""), spanFlag("timeout", 0, "")},
			Action: s.withApp(s.verifyForShellLoop),
		},
		{Name: "enter", ArgsUsage: "RUN", Action: inRoot(s.enterShellRun)},
		{Name: "save-result", ArgsUsage: "RUN", Action: inRoot(func(c *cli.Context, root workspace.Root) error {
			return app.SaveShellResult(root, c.Args().First())
		})},
		{Name: "tell", ArgsUsage: "RUN", Flags: []cli.Flag{jsonFlag()}, Action: s.withApp(s.tellShellResult)},
	}}
}

// verifyForShellLoop prints one word for the result, and then its cause.
func (s Streams) verifyForShellLoop(c *cli.Context, mam *app.App) error {
	switch result, err := mam.VerifyForShellLoop(c.Context, c.Args().First(), c.String("dir"), spanOf(c, "timeout")); {
	case err != nil:
		return err
	case result.Passed:
		s.printf("passed")
	case result.NotStarted:
		s.printf("not_started %s", result.Cause)
	default:
		s.printf("failed %s", result.Cause)
	}
	return nil
}

func (s Streams) enterShellRun(c *cli.Context, root workspace.Root) error {
	sequence, err := app.EnterShellRun(c.Context, root, c.Args().First())
	if err == nil {
		s.printf("%d", sequence)
	}
	return err
}

func (s Streams) tellShellResult(c *cli.Context, mam *app.App) error {
	ended, err := mam.EndShellRun(c.Context, c.Args().First())
	if err != nil {
		return err
	}
	return s.show(c, present.EndedRun(ended))
}
