package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func monitorCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "monitor", Usage: "bring MAM's records up to date: dead agents, changed conversation IDs, overdue jobs",
		Flags: []cli.Flag{
			switchFlag("once", "make one pass and exit"),
			switchFlag("dry-run", "only report, in one pass"),
			switchFlag("emit-diff", "print a line of JSON for each pass that finds something"),
			spanFlag("timeout", 0, "exit after `SECONDS`"),
			jsonFlag(),
		},
		Action: s.withApp(s.runMonitor),
	}
}

func (s Streams) runMonitor(c *cli.Context, mam *app.App) error {
	report := func(found []app.Mending) error {
		if c.Bool("emit-diff") {
			return s.printJSON(present.Mendings(found).JSON)
		}
		return s.show(c, present.Mendings(found))
	}
	if !c.Bool("once") && !c.Bool("dry-run") {
		return mam.Monitor(c.Context, spanOf(c, "timeout"), report)
	}
	found, err := mam.MendDrift(c.Context, c.Bool("dry-run"))
	if err != nil && len(found) == 0 {
		return err
	}
	return errors.Join(err, report(found))
}
