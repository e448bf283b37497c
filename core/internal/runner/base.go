package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

// ExcludeOwnOutput adds to a run's excluded files those that it prints to. They would otherwise void every review.
func ExcludeOwnOutput(ctx context.Context, root workspace.Root, options loop.Options) (loop.Options, error) {
	for _, dir := range slices.Compact([]string{options.Dir, root.Dir}) {
		patterns, err := changes.OutputPatterns(ctx, dir)
		if err != nil {
			return options, err
		}
		for _, pattern := range patterns {
			if !slices.Contains(options.Exclude, pattern) {
				options.Exclude = append(slices.Clone(options.Exclude), pattern)
			}
		}
	}
	return options, nil
}

// chooseBase gives a new run the tree that its change is measured from.
func (t *tree) chooseBase(ctx context.Context, record *loop.Record, start Start) (err error) {
	switch options := record.Options; {
	case options.Mode == loop.ReviewOnly:
		err = t.chooseReviewBase(ctx, options.Dir, start.Base)
	case options.Mode == loop.PlanOnly:
		t.view.Base, err = t.repo.Snapshot(ctx)
	case options.Plan:
		t.view, err = t.repo.BeginRun(ctx, start.Fresh, changes.CreatorIdle)
	default:
		t.view, err = t.repo.BeginRun(ctx, start.Fresh, changes.CreatorWorking)
	}
	record.BaseTree, record.BaseCommit, record.NeverApproved = t.view.Base, t.view.Head, t.view.Waived
	record.Remarks = append(record.Remarks, BaseRemarks(t.view)...)
	return err
}

// BaseRemarks tell the user what has become of the edits that earlier runs left unapproved.
func BaseRemarks(view changes.View) (remarks []string) {
	if len(view.Unapproved) > 0 {
		remarks = append(remarks, fmt.Sprintf("An earlier run left unapproved edits in %s, so this run keeps its "+
			"base there: they are reviewed too. `mam loop --fresh` accepts them unreviewed.",
			changes.NameFiles(view.Unapproved)))
	}
	if len(view.Waived) > 0 {
		remarks = append(remarks, fmt.Sprintf("With --fresh, edits that were never approved stay in the tree "+
			"unreviewed: %s.", changes.NameFiles(view.Waived)))
	}
	return remarks
}

func (t *tree) chooseReviewBase(ctx context.Context, dir, ref string) (err error) {
	own := install.Unmodified(dir, skills.Files)
	// Until the team file is committed, it is the user's set-up and no part of what they will ship.
	if _, missing := os.Lstat(filepath.Join(dir, workspace.TeamFile)); missing == nil &&
		!t.repo.Tracks(ctx, workspace.TeamFile) {
		own = append(own, workspace.TeamFile)
	}
	if t.view, err = t.repo.BeginReview(ctx, ref, own); err == nil && t.view.Tree == t.view.Base {
		return errors.New("there are no changes to review, so no agent was asked; " +
			"--base REF reviews what a branch has committed")
	}
	return err
}

// resume takes in what has happened to the tree while the run was stopped.
func (t *tree) resume(ctx context.Context, state loop.State) (err error) {
	t.resumed = true
	t.view = changes.View{Base: state.EditBase(), Head: state.Head}
	if state.Options.Mode == loop.Full {
		t.view, err = t.repo.ResumeRun(ctx, t.view, watchFor(state, changes.CreatorIdle))
	}
	return err
}

// end brings the record of unapproved edits up to date, and returns what the user should know before they commit.
func (t *tree) end(ctx context.Context, state loop.State) (remarks []string, err error) {
	approved, hasCreator := state.Outcome == loop.Approved, state.Options.Mode == loop.Full
	switch {
	case approved && hasCreator:
		err = t.repo.EndApprovedRun(ctx, state.Tree)
	case approved && state.Options.Checkout != "":
		return nil, t.repo.Approve(ctx, state.Tree)
	case approved:
		err = t.repo.Approve(ctx, state.Tree)
	case hasCreator:
		err = t.repo.EndRun(ctx, watchFor(state, changes.NoRun))
	}
	if err != nil || !approved {
		return nil, err
	}
	return OtherVersionRemarks(ctx, t.repo, state.BaseTree, state.Tree)
}

// OtherVersionRemarks warn of the versions in HEAD and the index that are not the approved ones.
func OtherVersionRemarks(ctx context.Context, repo *changes.Repo, base, approved string) ([]string, error) {
	inHead, inIndex, err := repo.OtherVersions(ctx, base, approved)
	var remarks []string
	if len(inHead) > 0 {
		remarks = append(remarks, fmt.Sprintf("warning: HEAD differs from the approved tree: it holds a rejected or "+
			"unreviewed version of %s. Commit the approved one before you push.", changes.NameFiles(inHead)))
	}
	if len(inIndex) > 0 {
		remarks = append(remarks, fmt.Sprintf("warning: the index differs from the approved tree: another version "+
			"of %s is staged. Stage the approved one with `git add` before you commit.", changes.NameFiles(inIndex)))
	}
	return remarks, err
}
