package app

import (
	"context"
	"errors"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/workspace"
)

// ShellTree is the working tree of the shell loop's creator. It has the same record as in the Go loop.
type ShellTree struct {
	*changes.Repo
	Options loop.Options
}

// OpenShellTree opens the working tree of a creator, without the untracked files that match exclude.
func OpenShellTree(ctx context.Context, root workspace.Root, creator string, exclude []string) (ShellTree, error) {
	options, err := shellOptions(root, creator)
	if err != nil {
		return ShellTree{}, err
	}
	options.Exclude = exclude
	repo, err := runner.OpenForRun(ctx, root, options)
	return ShellTree{repo, options}, err
}

func shellOptions(root workspace.Root, creator string) (loop.Options, error) {
	row, err := registry.LoadRow(root, creator)
	if err != nil {
		return loop.Options{}, err
	}
	return loop.Options{Mode: loop.Full, Creator: creator, Dir: row.Pane.Cwd}, nil
}

// chooseShellBase takes the place of an unfinished run of the Go loop, and chooses the base of the shell loop's run.
func (a *App) chooseShellBase(ctx context.Context, options loop.Options) (string, error) {
	earlier, err := a.newRunner(ctx, RunRequest{}).EndEarlierRun(ctx, runner.Start{Options: options})
	if err != nil {
		return "", err
	}
	repo, err := runner.OpenForRun(ctx, a.Root, options)
	if err != nil {
		return "", fault.Refused.Errorf("%w", err)
	}
	view, err := repo.BeginRun(ctx, false, changes.CreatorIdle)
	if err != nil {
		return "", err
	}
	for _, remark := range runner.BaseRemarks(view) {
		a.user.Notef("%s", remark)
	}
	if earlier != nil {
		err = a.runs().Close(earlier.Record)
	}
	return view.Base, err
}

// Look returns the tree as it is now, and its base. It fails if the creator has edited the main checkout.
func (t ShellTree) Look(ctx context.Context, base string, watch changes.Watch) (changes.View, error) {
	view, err := t.Repo.Look(ctx, base, watch)
	if err == nil && len(view.Stray) > 0 {
		err = errors.New(loop.StrayCause(changes.NameFiles(view.Stray)))
	}
	return view, err
}

// Describe returns a few lines about a saved diff, and about what it does not show.
func (t ShellTree) Describe(ctx context.Context, base, tree, diff string) (string, error) {
	summary, err := t.Summary(ctx, base, tree)
	if err != nil {
		return "", err
	}
	unseen, err := t.Unseen(ctx, tree)
	if err != nil {
		return "", err
	}
	hidden, err := changes.HiddenText(diff)
	return summary + "\n\n" + unseen + hidden, err
}

// EndApproved records an approval, and returns what the user should know before they commit.
func (t ShellTree) EndApproved(ctx context.Context, base, tree string) ([]string, error) {
	if err := t.EndApprovedRun(ctx, tree); err != nil {
		return nil, err
	}
	return runner.OtherVersionRemarks(ctx, t.Repo, base, tree)
}
