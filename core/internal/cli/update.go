package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

func updateCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "update", Usage: "replace the binary and the skills with the newest from their source", ArgsUsage: "[DIR]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "from", Usage: "take the release from this `SOURCE`: a checkout, a package or a git URL"},
			restartFlag(), jsonFlag(),
		},
		Action: func(c *cli.Context) error {
			root, err := namedRoot(c, workspace.Find)
			if err != nil {
				return err
			}
			return runUpdate(c, s, root)
		},
	}
}

// runUpdate fetches the new mam and has it install itself, since only it knows what it needs.
func runUpdate(c *cli.Context, s Streams, root workspace.Root) error {
	scratch, err := os.MkdirTemp("", "mam-fetch.")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	err = underUpdateAdmission(c.Context, root, func() error {
		if err := install.Recover(c.Context, root.Dir); err != nil {
			return err
		}
		// The new mam checks again. This check spares the wait for a download or a build.
		if _, err := checkIdle(c.Context, s, root, c.Bool("restart")); err != nil {
			return err
		}
		return fetchRelease(c.Context, s, root, c.String("from"), scratch)
	})
	if err != nil {
		return err
	}
	cmd := s.foreground(c.Context, filepath.Join(scratch, "mam"), "install", "--source-file", filepath.Join(scratch, "source"),
		fmt.Sprintf("--restart=%t", c.Bool("restart")), fmt.Sprintf("--json=%t", c.Bool("json")), root.Dir)
	cmd.Stdout = s.Out
	return childOutcome(cmd)
}

func fetchRelease(ctx context.Context, s Streams, root workspace.Root, from, into string) error {
	installed, err := install.ReadManifest(root.Dir)
	if err != nil {
		return err
	}
	if from = cmp.Or(from, installed.Available()); from == "" {
		return errors.New("no source is recorded; give a package or a git URL with --from")
	}
	argv, err := install.FetchCommand(skills.Files, from, into)
	if err != nil {
		return err
	}
	cmd := s.foreground(ctx, argv...)
	cmd.Cancel = func() error {
		proc.Signal(proc.Descendants(cmd.Process.Pid), syscall.SIGKILL)
		return cmd.Process.Kill()
	}
	return childOutcome(cmd)
}

// foreground is a child that shares the terminal, where git may ask for a password. At the end of ctx it is asked
// to stop, and waited for.
func (s Streams) foreground(ctx context.Context, argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.In, s.Err, s.Err
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// childOutcome runs a child that prints its own errors.
func childOutcome(cmd *exec.Cmd) error {
	err := cmd.Run()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return err
	}
	if code := cmd.ProcessState.ExitCode(); code != 0 {
		return exitStatus(code)
	}
	return nil
}
