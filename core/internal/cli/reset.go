package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/reset"
)

func resetCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "reset", Usage: "give the team an empty context: delete each agent's conversations, and start it again",
		Flags: []cli.Flag{
			switchFlag("yes", "reset without asking"),
			switchFlag("dry-run", "list who would be reset and who would not, and change nothing"),
			jsonFlag(),
			// reset.sh locks and asks by itself. It uses --check for the refusals, and --show for the targets too.
			&cli.BoolFlag{Name: "check", Hidden: true},
			&cli.BoolFlag{Name: "show", Hidden: true},
		},
		Action: s.withApp(s.runReset),
	}
}

func (s Streams) runReset(c *cli.Context, mam *app.App) error {
	if c.Bool("dry-run") || c.Bool("check") || c.Bool("show") {
		return s.previewReset(c, mam)
	}
	after, err := mam.Reset(c.Context, func(before reset.Overview) error {
		if c.Bool("yes") {
			return nil
		}
		s.printTargets(c, before)
		return s.confirm(c.Context, "Delete the targets' conversations for good?", "--yes")
	})
	if after == nil {
		return err
	}
	return errors.Join(err, s.show(c, present.Reset(*after, err == nil)))
}

func (s Streams) previewReset(c *cli.Context, mam *app.App) error {
	overview, refusal := mam.PreviewReset(c.Context)
	if overview == nil || !c.Bool("dry-run") && (refusal != nil || c.Bool("check")) {
		return refusal
	}
	if refusal != nil {
		defer s.notef("note: without --dry-run, %v", refusal)
	}
	if c.Bool("dry-run") {
		return s.show(c, present.ResetTargets(*overview))
	}
	s.printTargets(c, *overview)
	return nil
}

// printTargets comes before a question. It keeps off standard output if that is for the JSON of the result.
func (s Streams) printTargets(c *cli.Context, overview reset.Overview) {
	show := s.printf
	if c.Bool("json") {
		show = s.notef
	}
	show("%s", present.ResetTargets(overview).Text)
}
