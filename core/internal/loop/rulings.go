package loop

import (
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// rulingWidth keeps a ruling's point and its reason to a line each, so that briefs stay short over many rounds.
const rulingWidth = 240

// Ruling is how a dispute over an objection ended. Every later brief shows it.
type Ruling struct {
	Round    int    `json:"round"`
	Reviewer string `json:"reviewer"`
	// ByArbiter is false where the reviewer had the last word on its own objection.
	ByArbiter  bool `json:"by_arbiter,omitempty"`
	ForCreator bool `json:"for_creator,omitempty"`
	// Point is the objection in a line, and Reason the start of the report of Job.
	Point  string `json:"point"`
	Reason string `json:"reason"`
	Job    string `json:"job"`
}

// rule enters the last word on a reviewer's objection, and withdraws the objection if that word is for the creator.
func (r *Record) rule(reviewer string, answer Answer, byArbiter bool) {
	objection, blocking := r.objectionOf(reviewer), r.blockingFindings(reviewer)
	point := gist(objection.Text)
	if len(blocking) > 0 {
		var ids []string
		for _, finding := range blocking {
			ids = append(ids, finding.ID)
		}
		point = text.Line(strings.Join(ids, ", ")+": "+blocking[0].Place()+blocking[0].Text, rulingWidth)
	}
	r.Rulings = append(r.Rulings, Ruling{
		Round: r.Iteration, Reviewer: reviewer, ByArbiter: byArbiter, ForCreator: answer.Withdraws,
		Point: point, Reason: gist(answer.Text), Job: answer.Job,
	})
	if !answer.Withdraws {
		return
	}
	verdict, fate := r.ReviewStatus[reviewer], Withdrawn
	verdict.Withdrawn, objection.Settlement = true, WithdrawnByAuthor
	if byArbiter {
		fate, objection.Settlement = Overruled, WithdrawnByArbiter
	}
	r.ReviewStatus[reviewer] = verdict
	for _, finding := range blocking {
		finding.Fate = fate
	}
}

// gist is the start of a report, as one line without the lines that are only a tag.
func gist(report string) string {
	var words strings.Builder
	for line := range strings.Lines(report) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "[") || strings.Index(line, "]") < len(line)-1 {
			words.WriteString(line + " ")
		}
	}
	return text.Line(words.String(), rulingWidth)
}

func (r Record) hasLostARuling(reviewer string) bool {
	return slices.ContainsFunc(r.Rulings, func(ruling Ruling) bool {
		return ruling.Reviewer == reviewer && ruling.ForCreator
	})
}

// appealRepeaters sends each of these reviewers who has lost a ruling and rejects again to the arbiter. Without an
// arbiter or a budget the rejection stands, because MAM itself never judges whether two texts make the same point.
func (s *State) appealRepeaters(reviewers []string) {
	s.Appealed = without(reviewers, func(name string) bool {
		return s.ReviewStatus[name].Pass || !s.hasLostARuling(name)
	})
	if len(s.Appealed) == 0 || s.Options.Planner == "" {
		s.Appealed = nil
		return
	}
	if !s.hasBudgetLeft() {
		s.remark("%s rejects again after losing a ruling. "+
			"That stands, since --max-rebut-total allows no more disputes.", strings.Join(s.Appealed, ", "))
		s.Appealed = nil
		return
	}
	s.TotalRebuttals++
}

// reopen has the arbiter say whether such a rejection holds anything new.
func (s *State) reopen() {
	if s.hearAppeals() {
		s.moveTo(StepDecide)
	}
}
