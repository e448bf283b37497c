package app

import (
	"context"
	"fmt"
	"os"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// excuseCommit says why a commit needs no review of its own, and is empty if it does. Both excuses are for a commit
// that is made while a run holds the lock, so a review could not even start.
func excuseCommit(ctx context.Context, root workspace.Root, index string) (string, error) {
	if run := os.Getenv(changes.CommittingVariable); run != "" {
		return "run " + run + " approved what is staged", checkRunsCommit(ctx, root, run, index)
	}
	rows, err := registry.Load(root)
	if err != nil {
		return "", err
	}
	caller, _ := session.Caller(rows)
	if caller.Role != registry.Creator || !isCreatingIn(root, caller) {
		return "", nil
	}
	return "this commit is not reviewed now, and approves nothing: the run that is going reviews its edits", nil
}

// isCreatingIn reports whether a creator works for the run that holds its tree.
func isCreatingIn(root workspace.Root, creator registry.Row) bool {
	holder, _ := root.TreeLock(creator.Pane.Cwd).Holder()
	if holder.Run == "" { // The shell loop names no run, and holds the loop lock whatever its tree.
		holder, _ = root.LoopLock().Holder()
		return holder.Name == workspace.HolderLoop && holder.Run == ""
	}
	state, err := runstore.In(root).Load(holder.Run)
	name := state.Options.Creator
	return err == nil && (creator.Name == name || creator.Name == loop.StandInName(name))
}

// checkRunsCommit takes only the run's name from the environment. The approval itself is read from the run's state.
func checkRunsCommit(ctx context.Context, root workspace.Root, run, index string) error {
	state, err := runstore.In(root).Load(run)
	if err != nil {
		return fmt.Errorf("%s names no run: %w; unset it", changes.CommittingVariable, err)
	}
	state.Options.Dir = root.CallersTree()
	repo, err := runner.OpenChanges(ctx, root, state.Options)
	if err != nil {
		return err
	}
	tree, err := repo.AsCommitted(ctx, index, state.BaseTree, state.Tree)
	if err == nil {
		err = state.Approval().Covers(tree)
	}
	if err != nil {
		return fmt.Errorf("run %s has not approved what is staged: %w", run, err)
	}
	return nil
}
