package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func statusCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "status",
		Usage: "show the team, the runs and queues under way, and where the registry and the panes disagree; " +
			"it changes nothing",
		Flags: []cli.Flag{
			switchFlag("watch", "keep showing the runs that are going, or else the team, until Ctrl-C"), jsonFlag(),
			switchFlag("all", "show every repository in which you use MAM"),
		},
		Action: func(c *cli.Context) error {
			if c.Bool("all") {
				return s.runStatusOfAll(c)
			}
			return s.withApp(s.runStatus)(c)
		},
	}
}

func (s Streams) runStatus(c *cli.Context, mam *app.App) error {
	if c.Bool("watch") {
		return s.runWatch(c, mam)
	}
	team, err := mam.Status(c.Context)
	if team == nil {
		return err
	}
	return errors.Join(err, s.show(c, present.Status(team, app.ActivityIn(mam.Root))))
}

// runStatusOfAll goes on past a repository that cannot be read, and fails afterwards.
func (s Streams) runStatusOfAll(c *cli.Context) error {
	if c.Bool("watch") {
		return usagef(c, "--watch shows one repository, so leave out --all")
	}
	out, err := present.StatusOfAll(app.StatusOfAll(c.Context))
	return errors.Join(err, s.show(c, out))
}
