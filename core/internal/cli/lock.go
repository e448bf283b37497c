package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/workspace"
)

// lockCommand stands in for flock(1), which macOS lacks. A wrapper opens .mam/locks/update.lock or loop.lock,
// has the descriptor locked here, and keeps it.
func lockCommand() *cli.Command {
	fd := &cli.IntFlag{Name: "fd", Value: -1}
	return &cli.Command{Name: "lock", Hidden: true, Subcommands: []*cli.Command{
		{
			Name:  "admit",
			Flags: []cli.Flag{fd},
			Action: inRoot(func(c *cli.Context, root workspace.Root) error {
				return root.AdmitDescriptor(c.Context, c.Int("fd"))
			}),
		},
		{
			Name:  "loop",
			Flags: []cli.Flag{fd, &cli.StringFlag{Name: "holder", Value: workspace.HolderLoop}, &cli.IntFlag{Name: "pid"}},
			Action: inRoot(func(c *cli.Context, root workspace.Root) error {
				admission, err := root.Admit(c.Context)
				if err != nil {
					return err
				}
				defer admission.Release()
				_, err = root.TakeLoopDescriptor(c.Context, c.Int("fd"), c.String("holder"), c.Int("pid"))
				return err
			}),
		},
	}}
}

// settingCommand prints a setting for a wrapper, which never reads the env file itself.
func settingCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "setting", Hidden: true, ArgsUsage: "NAME",
		Action: inRoot(func(c *cli.Context, root workspace.Root) error {
			settings, err := root.Settings()
			if err == nil {
				s.printf("%s", settings.Get(c.Args().First()))
			}
			return err
		}),
	}
}

// inRoot runs an action in the control root.
func inRoot(action func(*cli.Context, workspace.Root) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		root, err := workspace.Find()
		if err == nil {
			err = root.Prepare()
		}
		if err != nil {
			return err
		}
		return action(c, root)
	}
}
