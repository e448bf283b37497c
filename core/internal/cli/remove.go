package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

func removeCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "remove", Usage: "remove what was installed, and keep state and reports", ArgsUsage: "[DIR]",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "purge-state", Usage: "also delete .mam/ and .agents/reports/"},
			&cli.BoolFlag{Name: "yes", Usage: "do not ask before --purge-state"},
			jsonFlag(),
		},
		Action: func(c *cli.Context) error {
			root, err := namedRoot(c, workspace.Find)
			if err != nil {
				return err
			}
			return runRemove(c, s, root)
		},
	}
}

func runRemove(c *cli.Context, s Streams, root workspace.Root) error {
	installed, err := install.ReadManifest(root.Dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(root.State()); err != nil && !installed.Installed() && !c.Bool("purge-state") {
		return fmt.Errorf("MAM is not installed in %s; name the repository that has it", root.Dir)
	}
	if c.Bool("purge-state") && !c.Bool("yes") {
		question := fmt.Sprintf("Delete the team's registry, its jobs and all reports in %s?", root.Dir)
		if err := s.confirm(c.Context, question, "--yes"); err != nil {
			return err
		}
	}
	return underUpdateAdmission(c.Context, root, func() error {
		if err := checkUnused(c.Context, s, root); err != nil {
			return err
		}
		result, err := install.Remove(c.Context, root.Dir, c.Bool("purge-state"))
		if err == nil && c.Bool("purge-state") {
			err = teamfile.Forget(root)
		}
		if err != nil {
			return err
		}
		return s.reportInstall(c, result, fmt.Sprintf("Removed MAM from %s.", root.Dir))
	})
}
