package cli

import (
	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop/tags"
)

func verdictCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "verdict", Usage: "read a review as the loop does: PASS (exit 0) or NOT PASS (exit 1)", ArgsUsage: "FILE",
		Flags: []cli.Flag{jsonFlag()},
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return usagef(c, "name one FILE, after any flag")
			}
			return s.reportVerdict(c, readVerdict(c.Args().First()))
		},
	}
}

type verdict struct {
	Verdict    string `json:"verdict"`
	WellFormed bool   `json:"well_formed"`
	Reason     string `json:"reason,omitempty"`
}

func readVerdict(path string) verdict {
	report, err := text.ReadFile(path, 16*text.MiB)
	if err != nil {
		return verdict{"NOT PASS", false, err.Error()}
	}
	switch pass, problem := tags.Parse(report).Verdict(); {
	case pass:
		return verdict{"PASS", true, ""}
	case problem == "":
		return verdict{"NOT PASS", true, "the reviewer rejects the change"}
	default:
		return verdict{"NOT PASS", false, problem}
	}
}

func (s Streams) reportVerdict(c *cli.Context, v verdict) error {
	if !c.Bool("json") {
		s.printf("%s", v.Verdict)
	} else if err := s.printJSON(v); err != nil {
		return err
	}
	if v.Reason == "" {
		return nil
	}
	s.notef("%s", v.Reason)
	return exitStatus(1)
}
