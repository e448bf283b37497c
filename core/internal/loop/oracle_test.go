package loop

import (
	"errors"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/delegation"
)

// The promises that no history may break. The oracle judges by what the agents saw and said, not by the run's record.
var (
	errFalseApproval = errors.New("a tree was approved without every verdict on it")
	errSentAgain     = errors.New("a finished job was sent again")
	errOverBudget    = errors.New("a budget was passed")
	errLostFinding   = errors.New("a finding or a ruling is not on record")
	errWastedSuite   = errors.New("the final verify command ran for nothing")
	errNoEnd         = errors.New("the run does not end")
)

func (w *world) judgeEnd() error {
	if slices.ContainsFunc(w.jobs, func(job *playedJob) bool { return job.Open() }) && w.state.Outcome == Interrupted {
		return fmt.Errorf("%w: a job is open after a signal", errNoEnd)
	}
	if err := errors.Join(w.judgeFindings(), w.judgeStandIns()); err != nil {
		return err
	}
	covered := w.state.Approval().Covers(w.tree) == nil
	switch {
	case w.state.Outcome != Approved && !covered:
		return nil
	case w.state.Outcome == Approved && w.options.Commit:
		return w.judgeCommitted()
	case w.state.Outcome != Approved || !covered:
		return fmt.Errorf("%w: the outcome and the approval disagree", errFalseApproval)
	}
	return w.judgeApproval(w.tree)
}

// judgeApproval is called for the tree of an approved run, and for each tree that is committed.
func (w *world) judgeApproval(tree string) error {
	switch inStep := w.state.Steps.Remain(); {
	case inStep && tree == w.base || !inStep && tree == baseTree:
		return fmt.Errorf("%w: the diff is empty", errFalseApproval)
	case w.options.Verify != "" && !w.verified[[2]string{w.options.Verify, tree}]:
		return fmt.Errorf("%w: verify has not passed on it", errFalseApproval)
	case w.options.VerifyFinal != "" && !w.verified[[2]string{w.options.VerifyFinal, tree}]:
		return fmt.Errorf("%w: the final verify has not passed on it", errFalseApproval)
	}
	for _, reviewer := range w.options.Reviewers {
		if !w.accepts(reviewer, tree) {
			return fmt.Errorf("%w: %s", errFalseApproval, reviewer)
		}
	}
	return nil
}

// judgeFinal wants the slow command to run only on a tree that every reviewer accepts, and to pass on it only once.
func (w *world) judgeFinal(passes bool) error {
	tree, last, failures := w.state.Tree, w.lastFinal, w.finalFailures
	w.lastFinal, w.finalFailures = finalRun{tree, passes && w.tree == tree, w.disturbances}, 0
	if !passes {
		w.finalFailures = failures + 1
	}
	switch {
	case slices.ContainsFunc(w.options.Reviewers, func(name string) bool { return !w.accepts(name, tree) }):
		return fmt.Errorf("%w: a reviewer has not passed the tree", errWastedSuite)
	case last == finalRun{tree, true, w.disturbances}:
		return fmt.Errorf("%w: it has passed on this tree", errWastedSuite)
	case failures >= w.options.MaxLoop:
		return fmt.Errorf("%w: failures of the final verify", errOverBudget)
	}
	return nil
}

// judgeFindings wants every finding of a verdict on record, none of them open and blocking in an approved run, and
// none set aside without a ruling that its judge really gave.
func (w *world) judgeFindings() error {
	has := func(reviewer string, wanted func(Finding) bool) bool {
		return slices.ContainsFunc(w.state.Findings, func(f Finding) bool {
			return f.Reviewer == reviewer && wanted(f)
		})
	}
	for _, reviewer := range w.options.Reviewers {
		verdict := w.state.ReviewStatus[reviewer]
		for _, id := range []string{verdict.FirstJob, verdict.Job} {
			if job := w.job(id); job != nil {
				for _, said := range FindingsIn(job.said.tags, "") {
					if !has(reviewer, said.sameAs) {
						return fmt.Errorf("%w: %s of %s", errLostFinding, said.Text, reviewer)
					}
				}
			}
		}
		if w.state.Outcome == Approved && has(reviewer, func(f Finding) bool { return f.blocks() && f.Fate == Open }) {
			return fmt.Errorf("%w: a blocking finding of %s is open", errFalseApproval, reviewer)
		}
		overruled := w.count(func(job *playedJob) bool {
			return job.heard && job.about == reviewer && job.said.text == overrides
		})
		if overruled == 0 && has(reviewer, func(f Finding) bool { return f.Fate == Overruled }) {
			return fmt.Errorf("%w: nobody overruled %s", errFalseApproval, reviewer)
		}
		if overruled > 0 && !w.state.hasLostARuling(reviewer) {
			return fmt.Errorf("%w: the ruling against %s", errLostFinding, reviewer)
		}
	}
	return nil
}

// accepts reports whether the reviewer's last word on the tree is a pass, or a rejection that it then lost.
func (w *world) accepts(reviewer, tree string) bool {
	for _, job := range slices.Backward(w.jobs) {
		if job.about != reviewer || job.shown != tree || !job.heard {
			continue
		}
		switch job.said.text {
		case passes, minor + passes, sustains, overrides:
			return true
		}
		if job.Kind == delegation.Review && job.said.rejects() {
			return false
		}
	}
	return false
}

func (r reply) rejects() bool {
	pass, problem := r.tags.Verdict()
	return !pass && (problem == "" || r.tags.PassesDespiteFinding())
}

// judgeNewJob is called as a job is sent.
func (w *world) judgeNewJob(sent *playedJob) error {
	if last := w.lastJobOf(sent.Session); last != nil && last.Status == delegation.Completed && !last.heard &&
		last.Kind == sent.Kind && last.shown == sent.shown && last.about == sent.about && !w.mayRepeat(last) {
		return fmt.Errorf("%w: %s of %s", errSentAgain, sent.Kind, sent.Session)
	}
	if w.state.Iteration > w.options.MaxLoop {
		return fmt.Errorf("%w: round %d", errOverBudget, w.state.Iteration)
	}
	total := w.options.MaxRebut * w.options.MaxLoop
	if w.options.MaxRebutTotal != nil {
		total = *w.options.MaxRebutTotal
	}
	if sent.Kind == delegation.Adjudicate && w.disputes()+1 > total {
		return fmt.Errorf("%w: rebuttals", errOverBudget)
	}
	// Jobs that are sent together are checked together, so the last three may have ended after the check.
	if heard := w.count(func(job *playedJob) bool { return job.heard }); w.options.MaxTokens > 0 &&
		int64(heard-3)*10 >= w.options.MaxTokens {
		return fmt.Errorf("%w: tokens", errOverBudget)
	}
	return nil
}

// mayRepeat excuses the loss of a job's answer if the user has changed the tree or the terms since it was sent.
func (w *world) mayRepeat(job *playedJob) bool { return job.disturbances != w.disturbances }

func (w *world) lastJobOf(agent string) *playedJob {
	for _, job := range slices.Backward(slices.Concat(w.earlier, w.jobs)) {
		if job.Session == agent {
			return job
		}
	}
	return nil
}

// disputes counts the rebuttals that were ruled on before the creator's latest fix.
func (w *world) disputes() (count int) {
	ruled := false
	for _, job := range w.jobs {
		if job.Kind == delegation.Fix && ruled {
			count++
		}
		ruled = job.Kind == delegation.Adjudicate || ruled && job.Kind != delegation.Fix
	}
	return count
}

func (w *world) count(counts func(*playedJob) bool) (total int) {
	for _, job := range w.jobs {
		if counts(job) {
			total++
		}
	}
	return total
}
