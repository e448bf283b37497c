package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func undoCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "undo", ArgsUsage: "[RUN]",
		Usage:  "set aside (park) the uncommitted edits of the last run, or of RUN, and keep yours",
		Flags:  []cli.Flag{jsonFlag()},
		Action: s.withApp(withArgument(s.runUndo)),
	}
}

func (s Streams) runUndo(c *cli.Context, mam *app.App, name string) error {
	undone, err := mam.Undo(c.Context, name)
	if err != nil {
		return err
	}
	return s.show(c, present.Undone(undone))
}
