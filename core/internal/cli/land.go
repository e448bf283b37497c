package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

func landCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "land", ArgsUsage: "[RUN]",
		Usage: "bring a --worktree run's commit onto this branch; if the branch has moved, review the result first",
		Flags: withoutFlags(runFlags(loop.Full),
			"task", "task-file", "plan", "plan-talk", "approve-plan", "commit", "steps", "worktree"),
		Action: inRoot(withArgument(s.runLand)),
	}
}

func (s Streams) runLand(c *cli.Context, root workspace.Root, name string) error {
	request, err := runRequest(c, loop.Full)
	if err != nil {
		return err
	}
	return s.live(c, root, &request, func(mam *app.App) (present.Output, error) {
		landed, err := mam.Land(c.Context, name, request)
		return present.Landed(landed, root.CallersTree()), err
	})
}
