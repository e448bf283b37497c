package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func verdictCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "verdict", Usage: "read a review as the loop does: PASS (exit 0) or NOT PASS (exit 1)", ArgsUsage: "FILE",
		Flags: []cli.Flag{jsonFlag()},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usagef(c, "name one FILE, after any flag")
			}
			return s.show(c, present.Verdict(app.ReadVerdict(c.Args().First())))
		},
	}
}
