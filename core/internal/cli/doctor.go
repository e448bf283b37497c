package cli

import (
	"context"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/doctor"
	"multi-agent-mux/core/internal/present"
)

func doctorCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name:   "doctor",
		Usage:  "check the programs, the installation and the state, and name each remedy; it changes nothing",
		Flags:  []cli.Flag{jsonFlag()},
		Action: s.runDoctor,
	}
}

func (s Streams) runDoctor(c *cli.Context) error {
	found := doctor.Examine(c.Context)
	if err := context.Cause(c.Context); err != nil {
		return err
	}
	return s.show(c, present.Health(found))
}
