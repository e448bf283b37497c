package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

const listedFiles = 50

// Check says whether a run's approval holds for a working tree as it is now.
type Check struct {
	Run     string       `json:"run"`
	Outcome loop.Outcome `json:"outcome"`
	Dir     string       `json:"dir"`
	Holds   bool         `json:"holds"`
	// Files differ from the tree that was approved.
	Files []string `json:"files"`
}

// FindRunToCheck is FindRun, but for no name it prefers the latest run of the caller's own working tree.
func FindRunToCheck(root workspace.Root, name string) (runstore.Run, error) {
	if name != "" {
		return FindRun(root, name)
	}
	here := root.CallersTree()
	run, err := runstore.In(root).Last(func(run runstore.Run) bool { return sameTree(run.Options.Dir, here) })
	if errors.Is(err, runstore.ErrNoRun) {
		return FindRun(root, "")
	}
	return run, err
}

func sameTree(dir, other string) bool { return changes.TopOf(dir) == changes.TopOf(other) }

// CheckRun returns an error, which says why, unless the run's approval holds for what the caller is about to ship.
// That is the caller's working tree, or in a commit hook the index that git has given.
func CheckRun(ctx context.Context, root workspace.Root, run loop.Record, hookIndex string) (Check, error) {
	approvedDir, here := run.Options.Dir, root.CallersTree()
	if !sameTree(approvedDir, here) {
		run.Options.Dir = here
	}
	check := Check{Run: run.Run, Outcome: run.Outcome, Dir: run.Options.Dir, Files: []string{}}
	if run.Approval().Covers(run.Tree) != nil {
		return check, fmt.Errorf("run %s approved nothing (%s); `mam review` judges the tree as it is now",
			run.Run, run.Outcome.Words())
	}
	check, err := checkApproval(ctx, root, run, hookIndex)
	switch {
	case err != nil:
		return check, err
	case check.Holds && changes.CallingPush().Running:
		err = refuseUnapprovedHead(ctx, root, run)
		check.Holds = err == nil
		return check, err
	case check.Holds:
		return check, nil
	case approvedDir != "" && approvedDir != check.Dir:
		return check, fmt.Errorf("run %s approved %s, and not this worktree; check it there, name another run, "+
			"or have `mam review` judge this one", run.Run, approvedDir)
	case hookIndex != "":
		return check, fmt.Errorf("what is staged is not what run %s approved; stage the approved files with "+
			"`git add`, or have `mam review` judge the new ones. %s", run.Run, listDiffering(check.Files))
	}
	return check, fmt.Errorf("%s is not the tree that run %s approved; `mam review` judges it as it is now. %s",
		check.Dir, run.Run, listDiffering(check.Files))
}

// checkApproval holds a run's approval against its working tree, or against an index of that tree if one is given.
func checkApproval(ctx context.Context, root workspace.Root, run loop.Record, index string) (Check, error) {
	check := Check{Run: run.Run, Outcome: run.Outcome, Dir: run.Options.Dir, Files: []string{}}
	repo, err := runner.OpenChanges(ctx, root, run.Options)
	if err != nil {
		return check, err
	}
	var now string
	if index == "" {
		now, err = repo.Snapshot(ctx)
	} else {
		now, err = repo.AsCommitted(ctx, index, run.BaseTree, run.Tree)
	}
	if err != nil {
		return check, err
	}
	missing := run.Approval().Covers(now)
	slog.Debug("approval", "run", run.Run, "tree", now, "missing", missing)
	if check.Holds = missing == nil; !check.Holds {
		if files, err := repo.Files(ctx, run.Tree, now); err == nil {
			check.Files = files
		}
	}
	return check, nil
}

// refuseUnapprovedHead catches a rejected version that is committed, while its mended version is only on disk.
func refuseUnapprovedHead(ctx context.Context, root workspace.Root, run loop.Record) error {
	repo, err := runner.OpenChanges(ctx, root, run.Options)
	if err != nil {
		return err
	}
	head, err := repo.BaseTree(ctx, "")
	if err != nil {
		return err
	}
	files, err := repo.UnapprovedIn(ctx, head)
	if err == nil && len(files) > 0 {
		err = fmt.Errorf("HEAD holds a version of %s that run %s did not approve; commit the approved one first",
			changes.NameFiles(files), run.Run)
	}
	return err
}

// changeSinceApproval says how an approved run's working tree has changed since. It is empty if it has not, or if
// that can no longer be told.
func changeSinceApproval(ctx context.Context, root workspace.Root, run loop.Record) string {
	if run.Outcome != loop.Approved || run.Options.Dir == "" {
		return ""
	}
	check, err := checkApproval(ctx, root, run, "")
	if err != nil || check.Holds {
		return ""
	}
	if len(check.Files) == 0 {
		return "The tree has changed since this approval."
	}
	return "The tree has changed since this approval, in " + changes.NameFiles(check.Files) + "."
}

func listDiffering(files []string) string {
	if len(files) == 0 {
		return "The approved snapshot cannot be read, so the files that differ cannot be named"
	}
	lines := []string{"These files differ:"}
	for _, file := range files[:min(len(files), listedFiles)] {
		lines = append(lines, text.Line(text.Escaped(file), 500))
	}
	if len(files) > listedFiles {
		lines = append(lines, fmt.Sprintf("and %d more, which --json lists", len(files)-listedFiles))
	}
	return strings.Join(lines, "\n  ")
}

// CheckCommits says of each named commit in the caller's repository whether it is the tree that was approved.
func CheckCommits(ctx context.Context, named string) ([]changes.TrailedCommit, error) {
	commits, err := changes.CommitsWithTrailers(ctx, ".", named)
	if err == nil && len(commits) == 0 {
		err = fmt.Errorf("%s holds no commit, so nothing was checked; the older end comes first in A..B", named)
	}
	return commits, err
}
