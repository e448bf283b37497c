package loop

import (
	"errors"
	"slices"
	"strings"
)

// decide chooses what follows the verdicts. It is the only step that approves, and it does so only if the Approval
// covers the tree that is on disk at this moment.
func (s *State) decide() {
	objecting := s.ObjectingReviewers()
	switch {
	case len(s.pendingReviewers()) > 0 && !s.owesFix():
		s.moveTo(StepReview)
	case len(objecting) == 0:
		s.approve()
	case s.Iteration >= s.Options.MaxLoop:
		s.endOutOfRounds()
	case !slices.ContainsFunc(objecting, func(name string) bool { return s.ReviewStatus[name].Escalates }):
		s.moveTo(StepFix)
	case s.Options.Planner == "":
		s.remark("warning: a reviewer escalates to the planner, and this run has no planner; going on without one.")
		s.moveTo(StepFix)
	default:
		s.moveTo(StepReplan)
	}
}

func (s *State) approve() {
	seen, looked := s.look(s.Tree)
	switch {
	case !looked:
	case s.evidence().Covers(seen.Tree) == nil && s.Options.Commit:
		s.Tree = seen.Tree
		s.moveTo(StepCommit)
	case s.evidence().Covers(seen.Tree) == nil:
		s.Tree = seen.Tree
		s.end(Approved, "%s", s.ApprovalHeadline())
	case seen.Tree != s.Tree:
		s.voidReview(seen, "review")
	case errors.Is(s.evidence().Covers(seen.Tree), ErrNotFinal):
		s.FinalTree = "" // The earlier pass is forgotten, because its log is about to be replaced.
		s.moveTo(StepVerifyFinal)
	default: // The verify command was changed on resuming, and has yet to pass.
		s.RoundOpen = true
		s.moveTo(StepVerify)
	}
}

func (s *State) endOutOfRounds() {
	objecting := strings.Join(s.ObjectingReviewers(), ", ")
	switch {
	case s.Options.Mode == ReviewOnly:
		s.end(Rejected, "not approved by %s", objecting)
	case objecting == "":
		s.end(Rejected, "the tree has changed since round %d, the last that --max-loop allows", s.Iteration)
	default:
		s.end(Rejected, "not approved by %s after round %d, the last that --max-loop allows", objecting, s.Iteration)
	}
}

// ObjectingReviewers lists the reviewers whose last rejection is not withdrawn.
func (r Record) ObjectingReviewers() []string {
	return without(r.Options.Reviewers, func(name string) bool {
		verdict, heard := r.ReviewStatus[name]
		return !heard || verdict.Pass || verdict.Withdrawn
	})
}

// ApprovalHeadline says who approved the tree. It names the reviewers who had no say, so that a smaller quorum never
// reads like the whole team.
func (r Record) ApprovalHeadline() string {
	approved := " approved tree " + r.Tree + r.standInsOfHeadline()
	if len(r.Dropped)+len(r.NotAsked) == 0 {
		return "every reviewer" + approved
	}
	headline := strings.Join(r.Options.Reviewers, ", ") + approved
	if len(r.Dropped) > 0 {
		headline += "; dropped on resuming: " + strings.Join(r.Dropped, ", ")
	}
	if len(r.NotAsked) > 0 {
		headline += "; stopped, and so not asked: " + strings.Join(r.NotAsked, ", ")
	}
	return headline
}
