package cli

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/doctor"
)

func doctorCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "check the programs, the installation and the state, and name each remedy; it changes nothing",
		Flags:  []cli.Flag{jsonFlag()},
		Action: func(c *cli.Context) error { return runDoctor(c, s) },
	}
}

func runDoctor(c *cli.Context, s Streams) error {
	found := doctor.Examine(c.Context)
	if err := context.Cause(c.Context); err != nil {
		return err
	}
	healthy := !slices.ContainsFunc(found, func(f doctor.Finding) bool { return f.Level == doctor.Problem })
	if !c.Bool("json") {
		s.printFindings(found)
	} else if err := s.printJSON(map[string]any{"ok": healthy, "findings": found}); err != nil {
		return err
	}
	if !healthy {
		return exitStatus(1)
	}
	return nil
}

func (s Streams) printFindings(found []doctor.Finding) {
	const line = "%-8s %-13s %s"
	for _, f := range found {
		s.printf(line, f.Level, f.Check, f.Detail)
		if f.Remedy != "" {
			s.printf(line, "", "", "→ "+f.Remedy)
		}
	}
}
