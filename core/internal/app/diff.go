package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// WriteDiff writes the change of the named run, or of the latest one, as a patch.
func WriteDiff(ctx context.Context, root workspace.Root, name string, to io.Writer) error {
	run, err := recoverRun(ctx, root, name)
	if err != nil {
		return err
	}
	repo, err := runner.OpenChanges(ctx, root, run.Options)
	if err != nil { // The run's worktree may be gone, and its objects are the repository's anyway.
		repo, err = openRepo(ctx, root, root.Dir)
	}
	var change changes.Change
	if err == nil {
		change, err = changeOf(ctx, root, repo, run.Record)
	}
	patch, unmade := os.CreateTemp(root.State(), "diff")
	if unmade != nil {
		return unmade
	}
	defer os.Remove(patch.Name())
	defer patch.Close()
	if err == nil {
		err = repo.SaveDiff(ctx, change.From, change.To, patch.Name())
	}
	if err != nil { // The snapshots may have been deleted, and the export has the change as it was last reviewed.
		var unread error
		if patch, unread = os.Open(filepath.Join(run.Folder, runstore.DiffFile)); unread != nil {
			return fmt.Errorf("the change of run %s is no longer kept: %w", run.Run, err)
		}
		defer patch.Close()
	}
	_, err = io.Copy(to, patch)
	return err
}

func changeOf(
	ctx context.Context, root workspace.Root, repo *changes.Repo, record loop.Record,
) (change changes.Change, err error) {
	store := runstore.In(root)
	state, unread := store.Load(record.Run)
	switch {
	case state.Restoring():
		return repo.Resolved(ctx, changes.Change{From: state.Restore.From, To: state.Restore.To})
	case record.Parked:
		return repo.Resolved(ctx, changes.Parked(record.Run))
	case unread != nil || record.Outcome.Reached() || record.Options.Mode != loop.Full:
		return changes.Change{From: record.BaseTree, To: cmp.Or(record.Tree, record.BaseTree)}, nil
	case state.LastTree == "" && store.IsCurrent(record): // The creator is at work, or was when the run was killed.
		change.From = state.EditBase()
		change.To, err = repo.Snapshot(ctx)
		return change, err
	}
	change.From, change.To = state.LastChange()
	change.To = cmp.Or(change.To, change.From)
	return change, nil
}
