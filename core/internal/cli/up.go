package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

const trustCaveat = `Commands run as you, and the agents may run a verify command without asking.
Each CLI is told that this folder is trusted, so it loads the folder's own settings and hooks.`

func upCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "up", Usage: "start the team in " + teamfile.Name + "; where there is no such file, propose one",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "trust", Usage: "trust the file and the folder without asking"}, jsonFlag()},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runUp(c, s, desk) }),
	}
}

func runUp(c *cli.Context, s Streams, desk *delegation.Desk) error {
	root := desk.Team.Root
	held, err := lockTeam(c, root)
	if err != nil {
		return err
	}
	defer held.Release()
	file, err := s.agreeOnTeam(c, root)
	if err != nil {
		return err
	}
	_, unmended := mendDrift(c.Context, desk, false)
	rows, err := registry.Load(root)
	if err != nil {
		return err
	}
	members := muster{desk, file, rows, &worktrees{}}.run(c.Context)
	for _, row := range rows.Running() {
		if !slices.ContainsFunc(file.Agents, func(m teamfile.Member) bool { return m.Name == row.Name }) {
			s.notef("note: %s is running, but is not in %s; loops count it in until `%s`", row.Name, teamfile.Name, stopLine(row.Name))
		}
	}
	failed := joinFailures(unmended, members)
	if c.Bool("json") {
		return errors.Join(failed, s.printJSON(map[string]any{"sessions": members}))
	}
	cells := [][]string{{"NAME", "AGENT", "ROLE", "RESULT", "ATTACH"}}
	for _, m := range members {
		cells = append(cells, []string{m.Name, m.Agent, string(m.Role), m.Result, m.Attach})
	}
	s.printf("%s", table(cells))
	if failed != nil {
		return fmt.Errorf("%w\nThe team is not complete. Mend that, and run `mam up` again", failed)
	}
	s.printf("\nThe team is up. Next: %s", nextStep(file))
	return nil
}

// lockTeam keeps `mam up` and `mam down` from working against each other, or against a reset or an update.
func lockTeam(c *cli.Context, root workspace.Root) (*lock.Lock, error) {
	if root.Updating() {
		return nil, workspace.ErrUpdating
	}
	if err := root.RefuseDuringReset(); err != nil {
		return nil, err
	}
	held, err := lock.Acquire(c.Context, root.Lock("team"), lock.Exclusive, time.Second)
	if errors.Is(err, lock.ErrHeld) {
		return nil, fault.Refused.Errorf("another `mam up` or `mam down` is under way; try again when it has ended")
	}
	return held, err
}

// agreeOnTeam returns the team file as it was when the user trusted it.
func (s Streams) agreeOnTeam(c *cli.Context, root workspace.Root) (teamfile.File, error) {
	file, err := teamfile.Load(root)
	if errors.Is(err, fs.ErrNotExist) {
		if err = teamfile.Propose(root); err == nil {
			s.notef("There was no team file, so here is a proposal, written to %s.", teamfile.Path(root))
			file, err = teamfile.Load(root)
		}
	}
	if err != nil {
		return file, err
	}
	if len(file.Agents) == 0 {
		return file, fmt.Errorf("%s lists no agent; add some under `agents:`, or delete the file to have a team proposed", teamfile.Name)
	}
	terms, err := teamfile.Terms(root, file)
	if err != nil || terms == "" {
		return file, err
	}
	s.notef("%s\n\n%s", terms, trustCaveat)
	if !c.Bool("trust") {
		if err := s.confirm(c.Context, "Trust it, and start the team?", "`mam up --trust`"); err != nil {
			return file, err
		}
	}
	return file, teamfile.Trust(root, file)
}

// joinFailures asks for a person only if that is all that is missing.
func joinFailures(failed error, members []*mustered) error {
	kind := fault.NeedsPerson
	if failed != nil {
		kind = fault.Failed
	}
	for _, m := range members {
		if failed = errors.Join(failed, m.err); m.Result == resultFailed {
			kind = fault.Failed
		}
	}
	if failed == nil {
		return nil
	}
	return kind.Errorf("%w", failed)
}

func nextStep(file teamfile.File) string {
	switch creators := file.Names(registry.Creator); {
	case len(file.Names(registry.Reviewer)) == 0:
		return "add a reviewer to " + teamfile.Name + "; a loop needs one"
	case len(creators) == 0:
		return "mam review"
	case len(creators) > 1:
		return `mam loop --creator ` + creators[0] + ` --task "…"`
	}
	return `mam loop --task "…"`
}
