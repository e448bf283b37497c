package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

func createCommand(s Streams) *cli.Command {
	flags := []cli.Flag{
		&cli.StringFlag{Name: "agent", Usage: "the `KIND` of CLI: " + strings.Join(kinds.Names(), ", ")},
		&cli.StringFlag{Name: "role", Usage: "its `ROLE`: planner, creator or reviewer"},
		&cli.StringFlag{Name: "session", Usage: "its `NAME`", DefaultText: "<folder>-<role>-<agent>"},
		&cli.StringFlag{Name: "workspace", Usage: "the `DIR` that it works in", DefaultText: "the control root"},
		&cli.StringFlag{Name: "worktree", Usage: "work on `BRANCH`, in a git worktree under .mam/worktrees/"},
		&cli.StringFlag{Name: "server", Usage: "the multiplexer server's `NAME`", DefaultText: "the caller's, else mam"},
	}
	for _, backend := range backends.All() {
		flags = append(flags, &cli.StringFlag{Name: backend.Name() + "-server", Usage: "as --server `NAME`"})
	}
	return &cli.Command{
		Name: "create", Usage: "start an agent in a pane of its own, and onboard it", ArgsUsage: "[-- AGENT ARGS]",
		Flags: append(flags,
			&cli.StringFlag{Name: "label", Usage: "the `TEXT` of the workspace that its pane joins, where the multiplexer has those"},
			&cli.StringFlag{Name: "model", Usage: "the `MODEL` that the CLI uses"},
			&cli.StringFlag{Name: "permissions", Usage: "`LEVEL`: read-only, workspace or full", DefaultText: "workspace for a creator, else read-only"},
			&cli.BoolFlag{Name: "trust", Usage: "tell the CLI that the folder is trusted"},
			listFlag("allow", "let it run `CMD` without asking"),
			listFlag("writable", "let it write in `DIR` too"),
			&cli.BoolFlag{Name: "no-onboard", Usage: "skip the onboarding job"},
			&cli.StringFlag{Name: "submit-job", Usage: "then give it `PROMPT` as a job, and wait for the report"},
			&cli.StringFlag{Name: "command", Usage: "`CMD` in place of the CLI's executable; for custom, a shell command line"},
			jsonFlag(),
		),
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runCreate(c, s, desk) }),
	}
}

func runCreate(c *cli.Context, s Streams, desk *delegation.Desk) error {
	wish, err := wishFromFlags(c)
	if err != nil {
		return err
	}
	prompt := c.String("submit-job")
	if c.IsSet("submit-job") {
		if prompt, err = promptFrom(c, "submit-job", ""); err != nil {
			return err
		}
	}
	a, err := createAgent(c.Context, desk, wish, !c.Bool("no-onboard"))
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = s.printJSON(describeAgent(a))
	} else {
		s.printf("%s is ready (%s, %s). Attach with: %s", a.Name, a.Role, a.Agent, a.Attach())
	}
	if err != nil || prompt == "" {
		return err
	}
	job, err := desk.Run(c.Context, delegation.Request{Session: a.Name, Text: prompt})
	return s.printOutcome(c, desk, job, err)
}

func wishFromFlags(c *cli.Context) (registry.Row, error) {
	if given := c.Lineage()[1].Args().Slice(); c.Args().Present() && given[len(given)-c.NArg()-1] != "--" {
		return registry.Row{}, usagef(c, "unexpected argument %q; the agent's own arguments go after --", c.Args().First())
	}
	wish := registry.Row{
		Name: c.String("session"), Agent: c.String("agent"), Role: registry.Role(c.String("role")),
		Server: c.String("server"), Label: c.String("label"), Pane: registry.Pane{Cwd: c.String("workspace")},
		Settings: registry.Settings{
			Model: c.String("model"), Permissions: registry.Permissions(c.String("permissions")), Trust: c.Bool("trust"),
			Allow: c.StringSlice("allow"), Command: c.String("command"), Args: c.Args().Slice(), Worktree: c.String("worktree"),
		},
	}
	for _, backend := range backends.All() {
		if server := c.String(backend.Name() + "-server"); server != "" {
			wish.Server = server
		}
	}
	for _, dir := range c.StringSlice("writable") {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return wish, err
		}
		wish.Settings.Writable = append(wish.Settings.Writable, absolute)
	}
	return wish, need(c, "agent", "role")
}

// createAgent takes a wish all the way to a ready agent.
func createAgent(ctx context.Context, desk *delegation.Desk, wish registry.Row, onboard bool) (session.Agent, error) {
	team := desk.Team
	if err := team.Root.RefuseDuringReset(); err != nil {
		return session.Agent{}, err
	}
	row, undo, err := planInWorktree(ctx, team, wish)
	if err != nil {
		return session.Agent{}, errors.Join(err, undo())
	}
	a, err := team.Create(ctx, row)
	if err != nil && fault.KindOf(err) != fault.NeedsPerson {
		return a, errors.Join(err, undo())
	}
	if err != nil || !onboard {
		return a, err
	}
	err = onboardAgent(ctx, desk, &a)
	return a, err
}

func onboardAgent(ctx context.Context, desk *delegation.Desk, a *session.Agent) error {
	err := desk.Onboard(ctx, a)
	if err != nil && !a.Alive() {
		exited := fmt.Errorf("%s exited while it was being onboarded%s", a.Name, a.LastWords(ctx))
		return errors.Join(exited, desk.Team.Discard(ctx, *a))
	} else if fault.KindOf(err) == fault.Refused { // which would say that nothing has changed
		return fault.Failed.Errorf("%s is running, but was not onboarded: %w", a.Name, err)
	}
	return err
}

// planInWorktree plans a row, in its worktree if it wishes for one. undo removes a worktree that this call made.
func planInWorktree(ctx context.Context, team *session.Team, wish registry.Row) (row registry.Row, undo func() error, err error) {
	undo = func() error { return nil }
	row, err = team.Plan(wish)
	if err != nil || wish.Settings.Worktree == "" {
		return row, undo, err
	}
	repository := row.Pane.Cwd
	wish.Pane.Cwd = worktreeDir(team.Root, wish.Settings.Worktree)
	_, missing := os.Stat(wish.Pane.Cwd)
	if err := changes.AddWorktree(ctx, repository, wish.Settings.Worktree, wish.Pane.Cwd); err != nil {
		return row, undo, err
	}
	if missing != nil {
		undo = func() error { return changes.RemoveWorktree(context.WithoutCancel(ctx), repository, wish.Pane.Cwd) }
	}
	row, err = team.Plan(wish)
	return row, undo, err
}

func worktreeDir(root workspace.Root, branch string) string {
	return root.State("worktrees", strings.ReplaceAll(branch, "/", "+"))
}
