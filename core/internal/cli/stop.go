package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func stopCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "stop", Usage: "stop an agent; it can be resumed, unless its conversation is purged",
		Flags: []cli.Flag{
			textFlag("session", "the agent's `NAME`"),
			kindCheckFlag(),
			&cli.StringFlag{Name: "reason", Usage: "note `TEXT` as the reason", Value: "manual"},
			switchFlag("purge-conversation", "also delete the conversations that it began"),
			switchFlag("yes", "purge without asking"),
			jsonFlag(),
		},
		Action: s.withApp(s.runStop),
	}
}

func kindCheckFlag() cli.Flag { return textFlag("agent", "refuse unless the agent is of this `KIND`") }

func (s Streams) runStop(c *cli.Context, mam *app.App) error {
	if err := need(c, "session"); err != nil {
		return err
	}
	a, err := mam.StopAgent(c.Context, app.StopRequest{
		Name: c.String("session"), Kind: c.String("agent"), Reason: c.String("reason"),
		Purge: c.Bool("purge-conversation"), Confirmed: c.Bool("yes"),
	})
	if err != nil {
		return err
	}
	return s.show(c, present.Stopped(a))
}
