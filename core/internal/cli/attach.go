package cli

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

func attachCommand() *cli.Command {
	return &cli.Command{
		Name: "attach", Usage: "show an agent's pane in this terminal", ArgsUsage: "NAME",
		Action: inRoot(func(c *cli.Context, root workspace.Root) error {
			if err := needArgs(c, 1); err != nil {
				return err
			}
			a, err := (&session.Team{Root: root}).Agent(c.Args().First())
			if err != nil {
				return err
			}
			if a.Status != registry.Running {
				return a.NotRunning()
			}
			argv := a.Server.AttachCommand(a.MuxPane())
			path, err := exec.LookPath(argv[0])
			if err != nil {
				return err
			}
			return syscall.Exec(path, argv, os.Environ())
		}),
	}
}
