package loop

import (
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// openRound sends the tree to the reviewers. A review that was void is repeated in the same round.
func (s *State) openRound() {
	s.Restored, s.Conflicts = false, nil
	if !s.RoundOpen {
		s.Iteration++
		s.RoundOpen, s.RoundRebuttals, s.Edited = true, 0, false
		s.closeAnsweredObjections()
	}
	s.moveTo(StepReview)
}

// review counts the verdicts only when all are in, and the tree is still the one that they are about.
func (s *State) review() {
	reviewers := s.pendingReviewers()
	answers, complete := s.askAll(reviewers)
	if !complete {
		return
	}
	seen, looked := s.look(s.Tree)
	if !looked {
		return
	}
	if seen.Tree != s.Tree {
		s.voidReview(seen, "review")
		return
	}
	for i, answer := range answers {
		s.takeVerdict(reviewers[i], answer)
	}
	s.RoundOpen = false
	s.appealRepeaters(reviewers)
	s.moveTo(StepReopen)
}

// pendingReviewers lists the reviewers with no verdict on this round's tree.
func (s *State) pendingReviewers() []string {
	return without(s.Options.Reviewers, func(name string) bool {
		return s.ReviewStatus[name].Tree == s.Tree && s.ReviewStatus[name].Round == s.Iteration
	})
}

// voidReview sends the round back to verify, because the tree on disk is not the one that was reviewed.
func (s *State) voidReview(seen Seen, during string) {
	s.RoundOpen = true
	s.moveTo(StepVerify)
	if s.VoidReviews++; s.VoidReviews > 1 {
		s.VoidReviews = 0 // A resume gets both tries again.
		s.endTreeChanged("the tree changed during "+during+", for the second time", seen)
		return
	}
	s.remark("The tree changed during %s (%s), so the verdicts of round %d are void and it is reviewed again.",
		during, seen.differingFiles(), s.Iteration)
}

func (s *State) endTreeChanged(what string, seen Seen) {
	s.end(TreeChanged, "%s (%s); if such files are no part of the change, have git ignore them or name them "+
		"with --exclude", what, seen.differingFiles())
}

func (e Seen) differingFiles() string { return text.Line(strings.Join(e.Differing, ", "), 1000) }
