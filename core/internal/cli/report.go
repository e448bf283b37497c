package cli

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/report"
	"multi-agent-mux/core/internal/workspace"
)

// reportJSON is a run's record, with the sums that a reader would have to make.
type reportJSON struct {
	loop.Record
	Reports     string                `json:"reports"`
	Tokens      tokensJSON            `json:"tokens"`
	AgentTokens map[string]tokensJSON `json:"agent_tokens"`
}

type tokensJSON struct {
	Total       int64 `json:"total"`
	UnknownJobs int   `json:"unknown_jobs"`
}

func reportCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "report", Usage: "print the last run, or RUN, as Markdown for a pull request", ArgsUsage: "[RUN]",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "html", Usage: "print one self-contained page; on a terminal, save it in the run's folder and name it"},
			&cli.BoolFlag{Name: "check", Usage: "exit 0 only if the working tree is exactly the one that the run approved"},
			jsonFlag(),
		},
		Action: inRoot(func(c *cli.Context, root workspace.Root) error { return runReport(c, s, root) }),
	}
}

func runReport(c *cli.Context, s Streams, root workspace.Root) error {
	name, err := runArgument(c)
	if err != nil {
		return err
	}
	if c.Bool("html") && (c.Bool("json") || c.Bool("check")) {
		return usagef(c, "--html goes with neither --json nor --check")
	}
	run, err := report.Places{Reports: root.Reports(), Working: loopPaths(root, loop.Full).Runs, Checkpoints: checkpoints(root)}.Find(name)
	if err != nil {
		return err
	}
	if run.Outcome == "" {
		run.Cause = "the run goes on, or was killed"
	}
	switch {
	case c.Bool("check"):
		return s.checkRun(c, root, run)
	case c.Bool("html"):
		return s.printPage(run)
	case c.Bool("json"):
		return s.printJSON(describeRun(run))
	}
	_, err = io.WriteString(s.Out, run.Summary())
	return err
}

// runArgument also takes the flags after it, where the parser has stopped.
func runArgument(c *cli.Context) (string, error) {
	for _, word := range c.Args().Tail() {
		flag, dashed := strings.CutPrefix(word, "--")
		if !dashed || !slices.Contains([]string{"html", "check", "json"}, flag) {
			return "", usagef(c, "unexpected argument %q", word)
		}
		if err := c.Set(flag, "true"); err != nil {
			return "", err
		}
	}
	if c.Args().Present() && c.Args().First() == "" {
		return "", usagef(c, "RUN is empty") // as from an unset variable: the last run may not be the one that was meant
	}
	return c.Args().First(), nil
}

func (s Streams) printPage(run report.Run) error {
	page, err := run.HTML()
	if err != nil {
		return err
	}
	if !isTerminal(s.Out) {
		_, err = io.WriteString(s.Out, page)
		return err
	}
	path := filepath.Join(run.Folder, "report.html")
	if err = statefile.Write(path, []byte(page)); err == nil {
		s.printf("%s", path)
	}
	return err
}

func describeRun(run report.Run) reportJSON {
	sum := func(agent string) tokensJSON {
		total, _, unknown := run.Tokens(agent)
		return tokensJSON{total, unknown}
	}
	described := reportJSON{run.Record, run.Folder, sum(""), map[string]tokensJSON{}}
	for _, name := range run.Agents() {
		described.AgentTokens[name] = sum(name)
	}
	return described
}
