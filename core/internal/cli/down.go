package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func downCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "down", Usage: "stop every agent; `mam up` brings them back with their conversations",
		Flags: []cli.Flag{jsonFlag()}, Action: s.withApp(s.runDown),
	}
}

func (s Streams) runDown(c *cli.Context, mam *app.App) error {
	stopped, err := mam.Down(c.Context)
	if stopped == nil {
		return err
	}
	return errors.Join(err, s.show(c, present.Down(stopped, err == nil)))
}
