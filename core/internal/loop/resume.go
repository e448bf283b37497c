package loop

import (
	"slices"
	"strings"

	"multi-agent-mux/core/internal/delegation"
)

// Resumed is the user's wish to go on. A JobSeen for each pending job comes before it, and an open question has been
// answered.
type Resumed struct {
	Options Options
	// Sequence is the run's new place among the repository's runs.
	Sequence int
}

func (e Resumed) apply(s *State) {
	before := s.Options
	if s.Step == StepApprovePlan && s.Outcome == NeedsPerson { // Resuming is the person's yes to the plan.
		s.moveTo(StepImplement)
	}
	if s.Step == StepVerifyFinal { // The tree and the terms are checked before the slow command starts again.
		s.moveTo(StepDecide)
	}
	s.Options, s.Sequence, s.Question = e.Options, e.Sequence, ""
	s.Outcome, s.Cause, s.Signal = "", "", 0
	s.Recheck, s.Verifying, s.VerifyPasses = true, false, 0
	if s.Options.Verify != before.Verify {
		s.changeVerify()
	}
	if s.Options.VerifyFinal != before.VerifyFinal {
		s.changeVerifyFinal()
	}
	if !slices.Equal(s.Options.Reviewers, before.Reviewers) {
		s.changeReviewers(before.Reviewers)
	}
	for agent, pending := range s.Pending {
		pending.Failure, pending.Retry = nil, Retry{Trouble: pending.Trouble}
		status := s.jobRecord(pending.Job).Status
		if pending.Answer == nil && status != delegation.Running && status != delegation.Completed {
			pending.Job = ""
		}
		s.Pending[agent] = pending
	}
}

func (s *State) changeVerify() {
	s.remark("On resuming, the verify command became: %s", s.Options.Verify)
	s.VerifiedTree, s.VerifyNotStarted = "", false
	if s.Step == StepRepair && !s.FinalFailed && len(s.Pending) == 0 {
		s.moveTo(StepVerify)
	}
}

func (s *State) changeReviewers(before []string) {
	s.remark("On resuming, the reviewers changed from %s to %s.",
		strings.Join(before, ", "), strings.Join(s.Options.Reviewers, ", "))
	stays := func(name string) bool { return slices.Contains(s.Options.Reviewers, name) }
	gone := func(name string) bool { return !stays(name) }
	if jobKinds[s.Step] == delegation.Arbitrate && len(s.Appealed) > 0 && gone(s.Appealed[0]) {
		// The arbiter's job is about the reviewer who left, and must not settle the next appeal.
		s.moveTo(s.Step)
	}
	s.Disputed, s.Appealed = without(s.Disputed, gone), without(s.Appealed, gone)
	s.Dropped, s.NotAsked = without(slices.Concat(s.Dropped, before), stays), without(s.NotAsked, stays)
	for _, name := range s.Dropped {
		delete(s.Pending, name)
	}
}

// recheck steps back to verify if the step rests on a tree, or a verify command, that is no longer the run's.
func (s *State) recheck() {
	seen, looked := s.look(s.Tree)
	if !looked {
		return
	}
	s.Recheck = false
	judging := s.Step == StepReview || s.Step == StepDecide
	changed := seen.Tree != s.Tree && (judging || s.Step == StepRepair && len(s.Pending) == 0)
	unverified := judging && s.Options.Verify != "" && s.VerifiedTree != s.Tree
	if !changed && !unverified || s.owesFix() {
		return
	}
	s.remark("The tree or its verify command changed while the run was stopped, so it is checked anew.")
	if judging && len(s.ObjectingReviewers()) == 0 {
		s.RoundOpen = true // An approval that is void uses no round.
	}
	s.moveTo(StepVerify)
}
