package cli

import (
	"context"
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/reset"
	"multi-agent-mux/core/internal/workspace"
)

func resetCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "reset", Usage: "give the control root's agents an empty context: purge each one and create it again",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "yes", Usage: "reset without asking"},
			&cli.BoolFlag{Name: "dry-run", Usage: "list the targets and the rows that are left out, and change nothing"},
			jsonFlag(),
			// For reset.sh, which locks and asks by itself: the preflight alone, and the preflight with the targets.
			&cli.BoolFlag{Name: "check", Hidden: true},
			&cli.BoolFlag{Name: "show", Hidden: true},
		},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runReset(c, s, desk) }),
	}
}

func runReset(c *cli.Context, s Streams, desk *delegation.Desk) error {
	looksOnly := c.Bool("dry-run") || c.Bool("check") || c.Bool("show")
	// First without the lock, unless reset.sh has handed it over: a refusal then names every cause, and gets in nobody's way.
	if looksOnly || os.Getenv(workspace.LoopLockVariable) == "" {
		switch r, err := clearedReset(c.Context, desk); {
		case c.Bool("dry-run") && r != nil:
			return s.printDryRun(c, r, err)
		case err != nil || c.Bool("check"):
			return err
		case c.Bool("show"):
			return s.printTargets(c, r)
		}
	}
	held, err := desk.Team.Root.TakeLoopLock(c.Context, workspace.HolderReset)
	if err != nil {
		return err
	}
	defer held.Release()
	r, err := clearedReset(c.Context, desk)
	if err != nil {
		return err
	}
	if !c.Bool("yes") {
		if err := s.printTargets(c, r); err != nil {
			return err
		}
		if err := s.confirm(c.Context, "Delete the targets' conversations for good?", "--yes"); err != nil {
			return err
		}
	}
	err = r.Run(c.Context)
	return errors.Join(err, s.printNewIDs(c, r))
}

// clearedReset returns the reset beside the refusal of its preflight.
func clearedReset(ctx context.Context, desk *delegation.Desk) (*reset.Reset, error) {
	r, err := reset.Open(ctx, desk)
	if err != nil {
		return nil, err
	}
	return r, r.Preflight(ctx)
}

func (s Streams) printDryRun(c *cli.Context, r *reset.Reset, refusal error) error {
	if refusal != nil {
		defer s.notef("note: without --dry-run, %v", refusal)
	}
	if !c.Bool("json") {
		return s.printTargets(c, r)
	}
	overview, err := r.Overview()
	if err != nil {
		return err
	}
	return s.printJSON(overview)
}

func (s Streams) printTargets(c *cli.Context, r *reset.Reset) error {
	overview, err := r.Overview()
	if err != nil {
		return err
	}
	show := s.printf
	if c.Bool("json") {
		show = s.notef
	}
	if overview.Rerun {
		show("An earlier reset is unfinished. This one goes on with it.")
	}
	targets := [][]string{{"TARGET", "AGENT", "ROLE", "CONVERSATION", "STAGE"}}
	for _, t := range overview.Targets {
		targets = append(targets, []string{t.Name, t.Agent, string(t.Role), t.PreviousID, string(t.Stage)})
	}
	if len(overview.Targets) == 0 {
		show(noTargets)
	} else {
		show("%s", table(targets))
	}
	for _, row := range overview.LeftOut {
		show("left out: %s: %s", row.Name, row.Reason)
	}
	return nil
}

const noTargets = "No running agent works in the control root, so there is nothing to reset."

func (s Streams) printNewIDs(c *cli.Context, r *reset.Reset) error {
	overview, err := r.Overview()
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return s.printJSON(overview)
	case len(overview.Targets) == 0:
		s.printf(noTargets)
		return nil
	}
	word := map[bool]string{true: "yes", false: "no"}
	rows := [][]string{{"NAME", "AGENT", "PREVIOUS ID", "NEW ID", "RECORDED", "DIFFERS"}}
	for _, t := range overview.Targets {
		rows = append(rows, []string{t.Name, t.Agent, t.PreviousID, t.NewID, word[t.Recorded], word[t.Differs]})
	}
	s.printf("%s", table(rows))
	return nil
}
