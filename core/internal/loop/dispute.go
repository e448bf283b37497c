package loop

import (
	"slices"
	"strings"
)

// fix gives the creator every objection that stands. It may change the tree, rebut, or both.
func (s *State) fix() {
	objecting := s.ObjectingReviewers()
	if len(objecting) == 0 { // The reviewers who objected were replaced on resuming.
		s.moveTo(StepSettle)
		return
	}
	answer, answered := s.ask(s.Options.Creator)
	if !answered {
		return
	}
	s.AnswerJob = answer.Job
	s.takeCreatorsAnswer(answer)
	s.Disputed = without(objecting, func(name string) bool { return !slices.Contains(answer.Rebuts, name) })
	if len(s.Disputed) > 0 && !s.MayRebut() {
		s.remark("The rebuttal of round %d is over the budget, so the objection of %s stands.",
			s.Iteration, strings.Join(s.Disputed, ", "))
		s.Disputed = nil
	}
	if len(s.Disputed) == 0 {
		s.moveTo(StepSettle)
		return
	}
	s.RoundRebuttals++
	s.TotalRebuttals++
	s.moveTo(StepAdjudicate)
}

// misnamed says what is wrong with a rebuttal that names no reviewer, but perhaps a finding or a part of a name.
func (s State) misnamed(rebuts []string) string {
	isReviewer := func(name string) bool { return slices.Contains(s.Options.Reviewers, name) }
	if len(rebuts) == 0 || !s.MayRebut() || slices.ContainsFunc(rebuts, isReviewer) {
		return ""
	}
	return "its REBUT tag names no reviewer; those who object are " + strings.Join(s.ObjectingReviewers(), ", ")
}

// MayRebut reports whether the budgets of the round and of the run allow another rebuttal.
func (s State) MayRebut() bool {
	return s.RoundRebuttals < s.Options.MaxRebut && s.hasBudgetLeft()
}

func (s State) hasBudgetLeft() bool {
	return s.Options.MaxRebutTotal == nil || s.TotalRebuttals < *s.Options.MaxRebutTotal
}

// adjudicate has each rebutted reviewer rule on its own objection.
func (s *State) adjudicate() {
	answers, complete := s.askAll(s.Disputed)
	if !complete {
		return
	}
	s.Appealed = nil
	for i, reviewer := range s.Disputed {
		s.takeAdjudication(reviewer, answers[i])
		if !answers[i].Withdraws && s.Options.Planner != "" {
			s.Appealed = append(s.Appealed, reviewer)
		}
	}
	s.moveTo(StepArbitrate)
}

func (s *State) arbitrate() {
	if s.hearAppeals() {
		s.moveTo(StepSettle)
	}
}

// hearAppeals has the planner rule on one appeal at a time, and reports whether all are settled.
func (s *State) hearAppeals() bool {
	for len(s.Appealed) > 0 {
		answer, answered := s.ask(s.Options.Planner)
		if !answered {
			return false
		}
		s.takeArbitration(s.Appealed[0], answer)
		s.Appealed = s.Appealed[1:]
		s.moveTo(s.Step)
	}
	return true
}

// settle chooses what follows a fix job and its disputes.
func (s *State) settle() {
	seen, looked := s.look("")
	if !looked {
		return
	}
	disputed, objecting, unchanged := s.Disputed, s.ObjectingReviewers(), seen.Tree == s.Tree
	s.Disputed, s.Edited = nil, s.Edited || !unchanged
	lost := slices.ContainsFunc(disputed, func(name string) bool { return slices.Contains(objecting, name) })
	switch {
	case lost || len(disputed) > 0 && unchanged && len(objecting) > 0:
		s.moveTo(StepFix)
	case !unchanged || s.Edited && len(objecting) == 0:
		s.moveTo(StepVerify)
	case len(objecting) == 0:
		s.moveTo(StepDecide)
	default:
		s.moveTo(StepFix)
		s.end(Stalled, "the objections of %s stand, and %s changed nothing",
			strings.Join(objecting, ", "), s.Options.Creator)
	}
}
