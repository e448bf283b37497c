package cli

import (
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/registry"
)

func createCommand(s Streams) *cli.Command {
	flags := []cli.Flag{
		textFlag("agent", "the `KIND` of CLI: "+strings.Join(kinds.Names(), ", ")),
		textFlag("role", "its `ROLE`: planner, creator or reviewer"),
		&cli.StringFlag{Name: "session", Usage: "its `NAME`", DefaultText: "<folder>-<role>-<agent>"},
		&cli.StringFlag{Name: "workspace", Usage: "the `DIR` that it works in", DefaultText: "the folder with .mam/"},
		textFlag("worktree", "work on `BRANCH`, in a git worktree under .mam/worktrees/"),
		&cli.StringFlag{
			Name: "server", Usage: "the tmux or herdr server's `NAME`", DefaultText: "the caller's, else mam",
		},
	}
	for _, backend := range backends.All() {
		flags = append(flags, textFlag(backend.Name()+"-server", "as --server `NAME`"))
	}
	return &cli.Command{
		Name: "create", Usage: "start an agent in a terminal of its own, and tell it its role",
		ArgsUsage: "[-- AGENT ARGS]",
		Flags: append(flags,
			textFlag("label", "in herdr, put it into the workspace that is called `TEXT`"),
			textFlag("model", "the `MODEL` that the CLI uses"),
			textFlag("effort", "how hard the model thinks: a `LEVEL` that the CLI knows, such as low or high"),
			&cli.StringFlag{
				Name: "permissions", Usage: "`LEVEL`: read-only, workspace or full",
				DefaultText: "workspace for a creator, else read-only",
			},
			switchFlag("trust", "tell the CLI that the folder is trusted"),
			listFlag("allow", "let it run `CMD` even where there is no sandbox"),
			listFlag("writable", "let it write in `DIR` too"),
			listFlag("network", "let it reach `HOST`, or every host with --network true"),
			switchFlag("no-onboard", "skip the first job, which tells it its role"),
			textFlag("submit-job", "then give it `PROMPT` as a job, and wait for the report"),
			textFlag("command", "`CMD` in place of the CLI's executable; for custom, a shell command line"),
			jsonFlag(),
		),
		Action: s.withApp(s.runCreate),
	}
}

func (s Streams) runCreate(c *cli.Context, mam *app.App) error {
	desired, err := rowFromFlags(c)
	if err != nil {
		return err
	}
	prompt := ""
	if c.IsSet("submit-job") {
		if prompt, err = promptFrom(c, "submit-job", ""); err != nil {
			return err
		}
	}
	a, err := mam.CreateAgent(c.Context, desired, !c.Bool("no-onboard"))
	if err != nil {
		return err
	}
	if err := s.show(c, present.Created(a)); err != nil || prompt == "" {
		return err
	}
	job, err := mam.Jobs.Run(c.Context, delegation.Request{Session: a.Name, Text: prompt})
	return s.printOutcome(c, mam, job, err)
}

func rowFromFlags(c *cli.Context) (registry.Row, error) {
	if given := c.Lineage()[1].Args().Slice(); c.Args().Present() && given[len(given)-c.NArg()-1] != "--" {
		const message = "unexpected argument %q; the agent's own arguments go after --"
		return registry.Row{}, usagef(c, message, c.Args().First())
	}
	network, err := registry.ParseNetwork(c.StringSlice("network")...)
	if err != nil {
		return registry.Row{}, usagef(c, "--%v", err)
	}
	row := registry.Row{
		Name: c.String("session"), Agent: c.String("agent"), Role: registry.Role(c.String("role")),
		Server: c.String("server"), Label: c.String("label"), Pane: registry.Pane{Cwd: c.String("workspace")},
		Settings: registry.Settings{
			Model:       c.String("model"),
			Effort:      c.String("effort"),
			Network:     network,
			Permissions: registry.Permissions(c.String("permissions")),
			Trust:       c.Bool("trust"),
			Allow:       c.StringSlice("allow"),
			Command:     c.String("command"),
			Args:        c.Args().Slice(),
			Worktree:    c.String("worktree"),
		},
	}
	for _, backend := range backends.All() {
		if server := c.String(backend.Name() + "-server"); server != "" {
			row.Server = server
		}
	}
	for _, dir := range c.StringSlice("writable") {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return row, err
		}
		row.Settings.Writable = append(row.Settings.Writable, absolute)
	}
	return row, need(c, "agent", "role")
}
