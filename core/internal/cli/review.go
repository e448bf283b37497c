package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

const ownWorkTask = "No task was stated: this is the user's own work. Judge whether it is correct and safe, and does what it evidently sets out to do."

func reviewCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "review", Usage: "have the reviewers judge your uncommitted work, or a branch; exit 0 only if all pass",
		Flags:  append([]cli.Flag{&cli.StringFlag{Name: "base", Usage: "review everything since the branch left `REF`", DefaultText: "HEAD"}}, runFlags()...),
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runReview(c, s, desk) }),
	}
}

func runReview(c *cli.Context, s Streams, desk *delegation.Desk) error {
	return s.conduct(c, desk, loop.ReviewOnly, func(runner *loop.Runner) error {
		options, err := newOptions(c, runner, desk.Team.Root)
		if err != nil {
			return err
		}
		options.Mode, options.Task, options.Dir = loop.ReviewOnly, ownWorkTask, reviewedDir(desk.Team.Root)
		if c.IsSet("task") || c.IsSet("task-file") {
			if options.Task, err = promptFrom(c, "task", "task-file"); err != nil {
				return err
			}
		}
		options.MaxLoop = 1
		return runner.Begin(c.Context, options, loop.Start{Fresh: true, Base: c.String("base")})
	})
}

// reviewedDir is the control root, or the checkout below it that the caller is in: a hook there must not get another tree's approval.
func reviewedDir(root workspace.Root) string {
	dir, _ := workspace.RealDir(".")
	for ; strings.HasPrefix(dir, root.Dir+"/"); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return root.Dir
}
