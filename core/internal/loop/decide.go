package loop

import (
	"context"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop/tags"
)

// voidIfChanged sends the round back to verify if the tree on disk is not the one that was reviewed.
func (r *Runner) voidIfChanged(ctx context.Context) (void bool, err error) {
	now, err := r.changes.Snapshot(ctx)
	if err != nil || now == r.Tree {
		return false, err
	}
	r.RoundOpen = true
	_ = r.moveTo(StepVerify)
	if r.VoidReviews++; r.VoidReviews > 1 {
		r.VoidReviews = 0 // a resume starts afresh
		return true, r.treeChanged(ctx, r.Tree, now, "the tree changed during review, for the second time")
	}
	r.remark("The tree changed during review (%s), so the verdicts of round %d are void and it is reviewed again.", r.changedFiles(ctx, r.Tree, now), r.Iteration)
	return true, nil
}

func (r *Runner) treeChanged(ctx context.Context, from, to, what string) error {
	return conclude(TreeChanged, "%s (%s); if such files are no part of the change, have git ignore them or name them with --exclude", what, r.changedFiles(ctx, from, to))
}

func (r *Runner) changedFiles(ctx context.Context, from, to string) string {
	files, err := r.changes.Files(ctx, from, to)
	if err != nil {
		return err.Error()
	}
	return text.Line(strings.Join(files, ", "), 1000)
}

// standing lists the reviewers whose last rejection is not withdrawn.
func (r *Runner) standing() []string {
	return slices.DeleteFunc(slices.Clone(r.Options.Reviewers), func(name string) bool {
		verdict, heard := r.ReviewStatus[name]
		return !heard || verdict.Pass || verdict.Withdrawn
	})
}

// decide is the only way to Approved: every reviewer has passed or lost the dispute over r.Tree, the verify
// command has passed on it, and a last snapshot shows that it is what is on disk.
func (r *Runner) decide(ctx context.Context) error {
	switch {
	case r.Tree == r.BaseTree || r.Options.Verify != "" && r.VerifiedTree != r.Tree:
		r.RoundOpen = true
		return r.moveTo(StepVerify)
	case len(r.unheard()) > 0:
		return r.moveTo(StepReview)
	case len(r.standing()) == 0:
		if void, err := r.voidIfChanged(ctx); void || err != nil {
			return err
		}
		return conclude(Approved, "every reviewer approved tree %s", r.Tree)
	case r.Iteration >= r.Options.MaxLoop:
		return r.outOfRounds()
	}
	objections, err := r.standingReports()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(objections, func(o report) bool { return tags.Parse(o.Text).Escalates() }) {
		if r.Options.Planner != "" {
			return r.moveTo(StepReplan)
		}
		r.remark("warning: a reviewer escalates to the planner, and this run has no planner; going on without one.")
	}
	return r.moveTo(StepFix)
}

func (r *Runner) outOfRounds() error {
	if r.Options.Mode == ReviewOnly {
		return conclude(Rejected, "not approved by %s", strings.Join(r.standing(), ", "))
	}
	return conclude(Rejected, "not approved by %s after round %d, the last that --max-loop allows", strings.Join(r.standing(), ", "), r.Iteration)
}

func (r *Runner) standingReports() ([]report, error) {
	var reports []report
	for _, name := range r.standing() {
		written, err := r.Desk.Report(r.ReviewStatus[name].Job)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report{name, written})
	}
	return reports, nil
}
