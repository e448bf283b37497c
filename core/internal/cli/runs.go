package cli

import (
	"bufio"
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/workspace"
)

func runsCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "runs", Usage: "list the runs, the newest first",
		Flags: []cli.Flag{
			&cli.UintFlag{Name: "limit", Value: 50, Usage: "list the last `N` runs and all parked ones; 0 lists all"},
			jsonFlag(),
		},
		Action: inRoot(s.runRuns),
	}
}

func (s Streams) runRuns(c *cli.Context, root workspace.Root) error {
	runs, more, err := app.ListRuns(c.Context, root, int(c.Uint("limit")))
	if err != nil {
		return err
	}
	return s.show(c, present.Runs(runs, more))
}

func diffCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "diff", Usage: "print the change of the last run, or of RUN, as a patch", ArgsUsage: "[RUN]",
		Action: inRoot(withArgument(s.runDiff)),
	}
}

func (s Streams) runDiff(c *cli.Context, root workspace.Root, name string) error {
	// A file or a program gets the very bytes, so that the patch applies.
	var to io.Writer = s.Out
	if isTerminal(s.Out) {
		to = printableWriter{s.Out}
	}
	buffered := bufio.NewWriter(to)
	return errors.Join(app.WriteDiff(c.Context, root, name, buffered), buffered.Flush())
}
