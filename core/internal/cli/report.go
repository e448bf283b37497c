package cli

import (
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/report"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

func reportCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "print the last run, or RUN, as Markdown for a pull request", ArgsUsage: "[RUN]",
		Flags: []cli.Flag{
			switchFlag("html", "print one self-contained page; on a terminal, save it in the run's folder and name it"),
			switchFlag("check", "exit 0 only if the run approved these files, or in a commit hook the staged ones"),
			jsonFlag(),
		},
		Action: inRoot(withArgument(s.runReport)),
	}
}

func (s Streams) runReport(c *cli.Context, root workspace.Root, name string) error {
	if c.Bool("html") && (c.Bool("json") || c.Bool("check")) {
		return usagef(c, "--html goes with neither --json nor --check")
	}
	if c.Bool("check") {
		return s.printCheck(c, root, name)
	}
	run, changed, err := app.RunToReport(c.Context, root, name, !c.Bool("json"))
	switch {
	case err != nil:
		return err
	case c.Bool("html"):
		return s.printPage(run)
	case c.Bool("json"):
		return s.printJSON(present.ReportJSON(run, changed))
	}
	_, err = io.WriteString(s.Out, report.Summary(run.Record))
	return err
}

func (s Streams) printCheck(c *cli.Context, root workspace.Root, name string) error {
	run, err := app.FindRunToCheck(root, name)
	if err != nil {
		return err
	}
	check, err := app.CheckRun(c.Context, root, run.Record, s.hookIndex)
	return errors.Join(err, s.show(c, present.CheckedRun(check, run.Tree, s.hookIndex != "")))
}

func (s Streams) printPage(run runstore.Run) error {
	if isTerminal(s.Out) {
		path, err := app.SavePage(run)
		if err == nil {
			s.printf("%s", path)
		}
		return err
	}
	page, err := report.HTML(run)
	if err == nil {
		_, err = io.WriteString(s.Out, page)
	}
	return err
}
