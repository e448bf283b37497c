package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/teamfile"
)

func upCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "up", Usage: "start the team in " + teamfile.Name + "; where there is no such file, propose one",
		Flags: []cli.Flag{switchFlag("trust", "trust the file and the folder without asking"), jsonFlag()},
		Action: func(c *cli.Context) error {
			root, err := app.BeginRoot()
			if err != nil {
				return err
			}
			return s.openApp(c, root, s.runUp)
		},
	}
}

func (s Streams) runUp(c *cli.Context, mam *app.App) error {
	file, results, err := mam.Up(c.Context, c.Bool("trust"))
	switch {
	case results == nil:
		return err
	case err == nil:
		return s.show(c, present.TeamIsUp(results, file, app.HasSkills(mam.Root)))
	}
	err = fmt.Errorf("%w\nThe team is not complete. Mend that, and run `mam up` again", err)
	return errors.Join(err, s.show(c, present.Up(results)))
}
