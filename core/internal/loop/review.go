package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"multi-agent-mux/core/internal/delegation"
)

const sinceFile = "since-last-review.diff"

// openRound writes down what the reviewers are shown of a tree.
func (r *Runner) openRound(ctx context.Context, tree string) error {
	var summary, head string
	var group errgroup.Group
	group.Go(func() error { return r.changes.SaveDiff(ctx, r.BaseTree, tree, r.workFile(DiffFile)) })
	group.Go(func() (err error) { summary, err = r.changes.Summary(ctx, r.BaseTree, tree); return err })
	group.Go(func() (err error) { head, err = r.changes.Head(ctx); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	r.Tree, r.Changes, r.Head = tree, summary, head
	if !r.RoundOpen {
		r.Iteration, r.RoundOpen, r.RoundRebuts, r.Edited = r.Iteration+1, true, 0, false
		r.answerObjections()
	}
	return r.moveTo(StepReview)
}

// unheard lists the reviewers with no verdict on this round's tree.
func (r *Runner) unheard() []string {
	return slices.DeleteFunc(slices.Clone(r.Options.Reviewers), func(name string) bool {
		return r.ReviewStatus[name].Tree == r.Tree && r.ReviewStatus[name].Round == r.Iteration
	})
}

func (r *Runner) review(ctx context.Context) error {
	reviewers := r.unheard()
	requests, err := r.reviewRequests(ctx, reviewers)
	if err != nil {
		return err
	}
	answers, err := r.askAll(ctx, requests)
	if err != nil {
		return err
	}
	for i, got := range answers {
		if _, problem := got.tags.Verdict(); problem != "" {
			delete(r.Asked, reviewers[i]) // a resume asks anew
			err = errors.Join(err, fmt.Errorf("%s gave no well-formed verdict, twice: %s (job %s)", reviewers[i], problem, got.job))
		}
	}
	if err != nil {
		return err
	}
	if void, err := r.voidIfChanged(ctx); void || err != nil {
		return err
	}
	for i, got := range answers {
		r.takeVerdict(reviewers[i], got)
	}
	r.RoundOpen = false
	return r.moveTo(StepDecide)
}

func (r *Runner) reviewRequests(ctx context.Context, reviewers []string) (requests []request, err error) {
	var shared facts
	attachments := []string{r.workFile(DiffFile)}
	if r.Options.Verify != "" {
		attachments = append(attachments, r.workFile(verifyLog))
	}
	if r.Answer != "" {
		if shared.Answer, err = r.Desk.Report(r.Answer); err != nil {
			return nil, err
		}
	}
	written := map[string]bool{}
	for _, name := range reviewers {
		asked := request{agent: name, kind: delegation.Review, template: "review", facts: shared, attachments: attachments}
		if last, reviewed := r.ReviewStatus[name]; reviewed {
			since := r.workFile(filepath.Join("since", filepath.Base(last.Tree), sinceFile))
			if asked.facts.LastReview, err = r.Desk.Report(last.Job); err == nil && !written[since] {
				written[since], err = true, r.changes.SaveDiff(ctx, last.Tree, r.Tree, since)
			}
			if err != nil {
				return nil, err
			}
			asked.attachments = append(slices.Clone(attachments), since)
		}
		requests = append(requests, asked)
	}
	return requests, nil
}
