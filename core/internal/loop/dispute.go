package loop

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/delegation"
)

// fix gives the creator every objection that stands. It may change the tree, rebut, or both.
func (r *Runner) fix(ctx context.Context) error {
	objections, err := r.standingReports()
	if err != nil {
		return err
	}
	if len(objections) == 0 { // their reviewers were replaced on resuming
		return r.moveTo(StepSettle)
	}
	for i, objection := range objections {
		if exchange := r.lastExchange(objection.Reviewer); exchange != nil {
			objections[i].Text += "\n\nYour rebuttal did not succeed. The rulings:\n\n" + exchange.Adjudication + "\n" + exchange.Arbitration
		}
	}
	got, err := r.ask(ctx, request{
		agent: r.Options.Creator, kind: delegation.Fix, template: "fix", facts: facts{Objections: objections, MayRebut: r.mayRebut()},
	})
	if err != nil {
		return err
	}
	rebutted := got.tags.Rebuttals()
	r.Answer, r.Disputed = got.job, slices.DeleteFunc(r.standing(), func(name string) bool { return !slices.Contains(rebutted, name) })
	if len(r.Disputed) > 0 && !r.mayRebut() {
		r.remark("The rebuttal of round %d is over the budget, so the objection of %s stands.", r.Iteration, strings.Join(r.Disputed, ", "))
		r.Disputed = nil
	}
	r.takeAnswer(got.report)
	if len(r.Disputed) == 0 {
		return r.moveTo(StepSettle)
	}
	r.RoundRebuts, r.TotalRebuts = r.RoundRebuts+1, r.TotalRebuts+1
	return r.moveTo(StepAdjudicate)
}

func (r *Runner) mayRebut() bool {
	total := r.Options.MaxRebut * r.Options.MaxLoop
	if r.Options.MaxRebutTotal != nil {
		total = *r.Options.MaxRebutTotal
	}
	return r.RoundRebuts < r.Options.MaxRebut && r.TotalRebuts < total
}

// dispute is the request that lays one objection and the rebuttal before a judge.
func (r *Runner) dispute(reviewer, judge string, kind delegation.Kind) (request, error) {
	objection, err := r.Desk.Report(r.ReviewStatus[reviewer].Job)
	if err != nil {
		return request{}, err
	}
	rebuttal, err := r.Desk.Report(r.Answer)
	return request{
		agent: judge, kind: kind, template: string(kind),
		facts: facts{LastReview: objection, Answer: rebuttal}, attachments: []string{r.workFile(DiffFile)},
	}, err
}

func (r *Runner) adjudicate(ctx context.Context) (err error) {
	requests := make([]request, len(r.Disputed))
	for i, reviewer := range r.Disputed {
		if requests[i], err = r.dispute(reviewer, reviewer, delegation.Adjudicate); err != nil {
			return err
		}
	}
	answers, err := r.askAll(ctx, requests)
	if err != nil {
		return err
	}
	for i, reviewer := range r.Disputed {
		r.takeAdjudication(reviewer, requests[i].facts.Answer, answers[i])
		if !r.ReviewStatus[reviewer].Withdrawn && r.Options.Planner != "" {
			r.Appealed = append(r.Appealed, reviewer)
		}
	}
	return r.moveTo(StepArbitrate)
}

// arbitrate has the planner rule on one appeal at a time.
func (r *Runner) arbitrate(ctx context.Context) error {
	if len(r.Appealed) == 0 {
		return r.moveTo(StepSettle)
	}
	reviewer := r.Appealed[0]
	appeal, err := r.dispute(reviewer, r.Options.Planner, delegation.Arbitrate)
	if err != nil {
		return err
	}
	appeal.facts.LastReview, appeal.facts.Answer = r.anonymous(appeal.facts.LastReview, reviewer), r.anonymous(appeal.facts.Answer, reviewer)
	got, err := r.ask(ctx, appeal)
	if err != nil {
		return err
	}
	r.takeArbitration(reviewer, got)
	r.Appealed = r.Appealed[1:]
	return r.moveTo(StepArbitrate)
}

// anonymous takes the agents' names out of a text, so that the arbiter judges the argument and not its vendor.
func (r *Runner) anonymous(written, reviewer string) string {
	roles := map[string]string{}
	names := append([]string{r.Options.Creator}, r.Options.Reviewers...)
	slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
	for i, name := range names {
		roles[name], names[i] = "another reviewer", regexp.QuoteMeta(name)
		if edges := regexp.MustCompile(`^\w(.*\w)?$`); edges.MatchString(name) {
			names[i] = `\b` + names[i] + `\b`
		}
	}
	roles[r.Options.Creator], roles[reviewer] = "the creator", "the reviewer"
	return regexp.MustCompile(strings.Join(names, "|")).ReplaceAllStringFunc(written, func(name string) string { return roles[name] })
}

// settle chooses what follows a fix job and its disputes.
func (r *Runner) settle(ctx context.Context) error {
	tree, err := r.changes.Snapshot(ctx)
	if err != nil {
		return err
	}
	disputed, standing, unchanged := r.Disputed, r.standing(), tree == r.Tree
	r.Disputed, r.Edited = nil, r.Edited || !unchanged
	lost := slices.ContainsFunc(disputed, func(name string) bool { return slices.Contains(standing, name) })
	switch {
	case lost || len(disputed) > 0 && unchanged && len(standing) > 0:
		return r.moveTo(StepFix)
	case !unchanged || r.Edited && len(standing) == 0:
		return r.moveTo(StepVerify)
	case len(standing) == 0:
		return r.moveTo(StepDecide)
	}
	_ = r.moveTo(StepFix)
	return conclude(Stalled, "the objections of %s stand, and %s changed nothing", strings.Join(standing, ", "), r.Options.Creator)
}
