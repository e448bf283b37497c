package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/workspace"
)

// lockCommand locks a descriptor that a wrapper has opened and keeps.
func lockCommand() *cli.Command {
	fd := &cli.IntFlag{Name: "fd", Value: -1}
	holder := &cli.StringFlag{Name: "holder", Value: workspace.HolderLoop}
	return &cli.Command{Name: "lock", Hidden: true, Subcommands: []*cli.Command{
		{
			Name: "admit", Flags: []cli.Flag{fd},
			Action: inRoot(func(c *cli.Context, root workspace.Root) error {
				return app.AdmitWrapper(c.Context, root, c.Int("fd"))
			}),
		},
		{
			Name: "loop", Flags: []cli.Flag{fd, holder, &cli.IntFlag{Name: "pid"}},
			Action: inRoot(func(c *cli.Context, root workspace.Root) error {
				return app.LockLoopForWrapper(c.Context, root, c.Int("fd"), c.String("holder"), c.Int("pid"))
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

// runLoopCommand reads the command line of run_loop.sh with the flags of `mam loop`, so that the script knows none.
func runLoopCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "run-loop", Hidden: true,
		Flags: []cli.Flag{&cli.IntFlag{Name: "fd", Value: -1}, &cli.IntFlag{Name: "pid"}},
		Subcommands: []*cli.Command{{
			Name: "check", HelpName: "run_loop.sh", ArgsUsage: "[TASK]", Flags: loopCommand(s).Flags,
			Action: inRoot(s.checkAndLock),
		}},
	}
}

// checkAndLock prints "locked" once it has locked the script's descriptor. It prints "unlocked" for a command that
// controls a run, and for a run that may be in another working tree, since those must leave the main tree's lock free.
func (s Streams) checkAndLock(c *cli.Context, root workspace.Root) error {
	controlsRun := loopCommand(s).Command(c.Args().First()) != nil
	request, err := loopRequest(c)
	switch {
	case err != nil && !controlsRun:
		return err
	case controlsRun || request.Run != "" || request.Settings["worktree"] != nil:
		s.printf("unlocked")
		return nil
	}
	if err := app.LockLoopForWrapper(c.Context, root, c.Int("fd"), workspace.HolderLoop, c.Int("pid")); err != nil {
		return err
	}
	s.printf("locked")
	return nil
}
