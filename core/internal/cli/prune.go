package cli

import (
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func pruneCommand(s Streams) *cli.Command {
	age := span(30 * 24 * time.Hour)
	return &cli.Command{
		Name:  "prune",
		Usage: "remove old runs, jobs, snapshots and landed worktrees; never a parked or resumable run",
		Flags: []cli.Flag{
			&cli.GenericFlag{
				Name: "older-than", Usage: "remove what is older than `AGE`, such as 12h or 7d",
				Value: &age, DefaultText: "30d",
			},
			switchFlag("dry-run", "say what would be removed, and remove nothing"), jsonFlag(),
		},
		Action: s.withApp(s.runPrune),
	}
}

func (s Streams) runPrune(c *cli.Context, mam *app.App) error {
	pruned, err := mam.Prune(c.Context, spanOf(c, "older-than"), c.Bool("dry-run"))
	if err != nil {
		return err
	}
	return s.show(c, present.Pruned(pruned, c.Bool("dry-run")))
}
