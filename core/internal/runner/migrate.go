package runner

import (
	"context"
	"errors"
	"os"
	"strings"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// Format 1 had no record of unapproved edits. It kept the base of an unapproved run in the checkpoint, and the shell
// loop kept its own in a file.

// adoptFormat1 carries the unapproved edits of such runs over into the record of their working tree.
func adoptFormat1(ctx context.Context, root workspace.Root, store runstore.Store) error {
	shellFile := store.ShellFile("base")
	shell := readShellBase(shellFile, root, store)
	state, err := store.Current(loop.Full)
	if err == nil && state.NextBase == "" && !state.Outcome.Reached() {
		// The shell loop took a checkpoint away when it started, so if there are both, its base is the older one.
		if shell.BaseTree != "" && shell.Options.Dir == state.Options.Dir {
			state.BaseTree = shell.BaseTree
		}
		if err := adopt(ctx, root, state); err != nil {
			return err
		}
	}
	if shell.BaseTree == "" {
		return nil
	}
	if err := adopt(ctx, root, shell); err != nil {
		return err
	}
	return os.Remove(shellFile)
}

// readShellBase returns a state without a base if there is no such file.
func readShellBase(path string, root workspace.Root, store runstore.Store) loop.State {
	content, err := os.ReadFile(path)
	if err != nil {
		return loop.State{}
	}
	values := map[string]string{}
	for line := range strings.Lines(string(content)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		values[key] = value
	}
	state := loop.State{Head: values["head"]}
	state.BaseTree, state.Options.Dir = values["tree"], root.Dir
	if run, err := store.Find(""); err == nil && run.BaseTree == state.BaseTree && run.Options.Dir != "" {
		state.Record = run.Record
	} else if row, err := registry.LoadRow(root, values["creator"]); err == nil {
		state.Options.Dir = row.Pane.Cwd
	}
	return state
}

func adopt(ctx context.Context, root workspace.Root, state loop.State) error {
	record := state.Record
	if _, err := os.Stat(record.Options.Dir); errors.Is(err, os.ErrNotExist) || record.BaseTree == "" {
		return nil
	}
	repo, err := OpenChanges(ctx, root, record.Options)
	if err != nil {
		return err
	}
	// Only a run that ended on a verdict is known to have made no edit after its last snapshot.
	watch := changes.CreatorWorking
	if record.Tree != "" && (record.Outcome == loop.Rejected || record.Outcome == loop.Stalled) {
		watch = changes.CreatorIdle
	}
	return repo.AdoptRun(ctx, changes.View{Base: record.BaseTree, Tree: record.Tree, Head: state.Head}, watch)
}
