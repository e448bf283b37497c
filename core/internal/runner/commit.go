package runner

import (
	"context"
	"slices"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

// CheckClean refuses a run that is to commit if its working tree holds uncommitted work. It changes nothing.
func CheckClean(ctx context.Context, root workspace.Root, options loop.Options) error {
	if !options.Commit {
		return nil
	}
	options, err := ExcludeOwnOutput(ctx, root, options)
	if err != nil {
		return err
	}
	repo, err := OpenChanges(ctx, root, options)
	if err != nil {
		return err
	}
	return repo.CheckClean(ctx, LocalFiles(repo, options))
}

// LocalFiles are those that may stay uncommitted beside a run that commits.
func LocalFiles(repo *changes.Repo, options loop.Options) changes.Local {
	own := slices.Concat(install.Unmodified(options.Dir, skills.Files), options.SetupFiles)
	return repo.LocalFiles(append(own, workspace.TeamFile, ".mam.env"), options.Backlog)
}

// workOf is what a run has done to the working tree, up to a snapshot.
func (t *tree) workOf(state loop.State, snapshot string) changes.Work {
	return changes.Work{
		Run: state.Run, Start: state.BaseCommit, Clean: state.Options.Commit, Local: LocalFiles(t.repo, state.Options),
		Change: changes.Change{From: state.EditBase(), To: snapshot},
	}
}

func (r *Runner) commit(ctx context.Context, state loop.State, effect loop.Commit) (loop.Event, error) {
	record, err := runstore.Masked(state.Record) // A commit is pushed, so it gets no secret that an agent has quoted.
	if err != nil {
		return nil, err
	}
	commit, err := r.tree.repo.CommitApproved(ctx, changes.CommitRequest{
		Work: r.tree.workOf(state, effect.Tree), Branch: state.Branch, Message: record.CommitMessage(),
		Reviewers: state.Approvers(), Limit: state.Options.Timeout,
	})
	if err != nil || commit == "" || !state.Steps.Remain() {
		return loop.Committed{Commit: commit}, err
	}
	// For the record of unapproved edits, each step is a run of its own.
	if err := r.tree.repo.EndApprovedRun(ctx, effect.Tree); err != nil {
		return nil, err
	}
	r.tree.view, err = r.tree.repo.BeginRun(ctx, false, changes.CreatorIdle)
	return loop.Committed{Commit: commit, Base: r.tree.view.Base}, err
}
