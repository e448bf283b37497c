package cli

import (
	"context"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/workspace"
)

// treeStep does one thing with the creator's working tree, and returns the text to print.
type treeStep func(ctx context.Context, tree app.ShellTree, args []string) (string, error)

// snapshotCommand gives the shell loop the snapshots of its creator's working tree, and the record of unapproved edits.
// A WATCH is a changes.Watch: it says whose the next changes are. Only the benchmark calls take.
func snapshotCommand(s Streams) *cli.Command {
	return &cli.Command{Name: "snapshot", Hidden: true, Subcommands: []*cli.Command{
		s.snapshotStep("take", "", func(ctx context.Context, tree app.ShellTree, _ []string) (string, error) {
			return tree.Snapshot(ctx)
		}),
		s.snapshotStep("look", "BASE WATCH", lookAtTree),
		s.snapshotStep("diff", "FROM TO FILE", func(ctx context.Context, t app.ShellTree, a []string) (string, error) {
			return a[2], t.SaveDiff(ctx, a[0], a[1], a[2])
		}),
		s.snapshotStep("summary", "FROM TO", func(ctx context.Context, t app.ShellTree, a []string) (string, error) {
			return t.Summary(ctx, a[0], a[1])
		}),
		s.snapshotStep("describe", "BASE TREE DIFF", describeDiff),
		s.snapshotStep("approve", "BASE TREE", approveTree),
		s.snapshotStep("end", "WATCH", func(ctx context.Context, tree app.ShellTree, args []string) (string, error) {
			return "", tree.EndRun(ctx, changes.Watch(args[0]))
		}),
	}}
}

// snapshotFlags name the creator, and give the patterns to exclude, one to a line.
func snapshotFlags() []cli.Flag {
	return []cli.Flag{&cli.StringFlag{Name: "session"}, &cli.StringFlag{Name: "exclude"}}
}

func (s Streams) snapshotStep(name, arguments string, step treeStep) *cli.Command {
	return &cli.Command{
		Name: name, ArgsUsage: arguments, Flags: snapshotFlags(),
		Action: inRoot(func(c *cli.Context, root workspace.Root) error {
			if c.NArg() != len(strings.Fields(arguments)) {
				return usagef(c, "give %s", arguments)
			}
			exclude := strings.FieldsFunc(c.String("exclude"), func(r rune) bool { return r == '\n' })
			tree, err := app.OpenShellTree(c.Context, root, c.String("session"), exclude)
			if err != nil {
				return err
			}
			result, err := step(c.Context, tree, c.Args().Slice())
			if err == nil && result != "" {
				s.printf("%s", result)
			}
			return err
		}),
	}
}

func lookAtTree(ctx context.Context, tree app.ShellTree, args []string) (string, error) {
	view, err := tree.Look(ctx, args[0], changes.Watch(args[1]))
	return view.Base + " " + view.Tree, err
}

func describeDiff(ctx context.Context, tree app.ShellTree, args []string) (string, error) {
	return tree.Describe(ctx, args[0], args[1], args[2])
}

func approveTree(ctx context.Context, tree app.ShellTree, args []string) (string, error) {
	remarks, err := tree.EndApproved(ctx, args[0], args[1])
	return strings.Join(remarks, "\n"), err
}
