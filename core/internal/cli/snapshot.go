package cli

import (
	"context"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

type agentTree struct {
	*changes.Repo
	dir string
}

// snapshotCommand gives the shell loop the snapshots of an agent's working tree.
func snapshotCommand(s Streams) *cli.Command {
	printed := func(result string, err error) error {
		if err == nil {
			s.printf("%s", result)
		}
		return err
	}
	return &cli.Command{Name: "snapshot", Hidden: true, Subcommands: []*cli.Command{
		snapshotStep("take", "", func(ctx context.Context, repo agentTree, _, _ string) error {
			return printed(repo.Snapshot(ctx))
		}),
		snapshotStep("dir", "", func(_ context.Context, repo agentTree, _, _ string) error { return printed(repo.dir, nil) }),
		snapshotStep("head", "", func(ctx context.Context, repo agentTree, _, _ string) error {
			return printed(repo.Head(ctx))
		}),
		snapshotStep("diff", "FROM TO", func(ctx context.Context, repo agentTree, from, to string) error {
			return repo.Diff(ctx, from, to, s.Out)
		}),
		snapshotStep("summary", "FROM TO", func(ctx context.Context, repo agentTree, from, to string) error {
			return printed(repo.Summary(ctx, from, to))
		}),
	}}
}

func snapshotStep(name, trees string, step func(ctx context.Context, repo agentTree, from, to string) error) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: trees, Flags: []cli.Flag{&cli.StringFlag{Name: "session"}},
		Action: inRoot(func(c *cli.Context, root workspace.Root) error {
			if c.NArg() != len(strings.Fields(trees)) {
				return usagef(c, "give %s", trees)
			}
			team, err := registry.Load(root)
			if err != nil {
				return err
			}
			row, err := team.Get(c.String("session"))
			if err != nil {
				return err
			}
			repo, err := openChanges(c.Context, root, row.Pane.Cwd, nil)
			if err != nil {
				return err
			}
			return step(c.Context, agentTree{repo, row.Pane.Cwd}, c.Args().Get(0), c.Args().Get(1))
		}),
	}
}
