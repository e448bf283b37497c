package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
)

func checkCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "check", ArgsUsage: "REV|A..B",
		Usage:  "exit 0 only if each commit holds exactly the files that its message says were approved",
		Flags:  []cli.Flag{jsonFlag()},
		Action: s.checkCommits,
	}
}

func (s Streams) checkCommits(c *cli.Context) error {
	named, err := argument(c)
	if err != nil {
		return err
	} else if named == "" {
		return usagef(c, "name the commits to check, such as origin/main..HEAD")
	}
	commits, err := app.CheckCommits(c.Context, named)
	if err != nil {
		return err
	}
	return s.show(c, present.CheckedCommits(commits))
}
