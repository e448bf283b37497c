// Package loop holds the rules that take a task through planning, implementation, review and dispute.
//
// A run is a state machine. Next says what should be going on, and Apply takes in what has happened. Neither touches
// a file, a process or the clock: the runner package does that, so the rules can be tested without any of them.
package loop

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Step is what a run does next. A step that asks an agent has a brief of the same name.
type Step string

// The steps, in the order in which they can first occur.
const (
	StepPlan        Step = "plan"
	StepCritique    Step = "critique"
	StepRefine      Step = "refine"
	StepApprovePlan Step = "approve_plan"
	StepImplement   Step = "implement"
	StepVerify      Step = "verify"
	StepRepair      Step = "repair"
	StepReview      Step = "review"
	StepReopen      Step = "reopen"
	StepDecide      Step = "decide"
	StepReplan      Step = "replan"
	StepFix         Step = "fix"
	StepAdjudicate  Step = "adjudicate"
	StepArbitrate   Step = "arbitrate"
	StepSettle      Step = "settle"
	StepVerifyFinal Step = "verify_final"
	StepCommit      Step = "commit"
)

// steps holds the rule of each step. A rule runs again after every event. It asks for what it lacks and returns, so
// it must change nothing else until it has all that it needs.
var steps = map[Step]func(*State){
	StepPlan:        (*State).plan,
	StepCritique:    (*State).critique,
	StepRefine:      (*State).refine,
	StepApprovePlan: func(*State) {}, // Only the event Confirmed leaves this step.
	StepImplement:   (*State).implement,
	StepVerify:      (*State).verify,
	StepRepair:      (*State).repair,
	StepReview:      (*State).review,
	StepReopen:      (*State).reopen,
	StepDecide:      (*State).decide,
	StepReplan:      (*State).replan,
	StepFix:         (*State).fix,
	StepAdjudicate:  (*State).adjudicate,
	StepArbitrate:   (*State).arbitrate,
	StepSettle:      (*State).settle,
	StepVerifyFinal: (*State).verifyFinal,
	StepCommit:      (*State).commit,
}

// Known reports whether this release has the step.
func (s Step) Known() bool { return steps[s] != nil }

// State is a run's Record with all that it takes to go on. It is saved as the checkpoint.
type State struct {
	Record
	CreatedJobs []string `json:"created_jobs"`
	// Pending holds the jobs of the current step, by agent.
	Pending map[string]PendingJob `json:"asked"`
	// Snapshot is set while the step waits for a look at the tree.
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	// Recheck is set from a resume until the tree has been looked at, since anyone may have edited it in between.
	Recheck bool `json:"recheck,omitempty"`
	// Head is the commit that was last seen checked out.
	Head string `json:"head"`
	// NextBase is the base as of the last look. It replaces BaseTree when the next tree is chosen for review, so that
	// BaseTree and Tree always belong together.
	NextBase string `json:"next_base,omitempty"`
	// Question is an agent's question that no person has answered yet.
	Question string `json:"question,omitempty"`

	PlanTalks int `json:"plan_talks"`
	// CritiqueJob and AnswerJob are the jobs with the creator's last word on the plan and on the code.
	CritiqueJob string `json:"critique_job,omitempty"`
	AnswerJob   string `json:"answer_job,omitempty"`

	Verification
	FinalVerification
	Edits

	// RoundOpen is set until the round's verdicts count, so that a void review uses no round.
	RoundOpen      bool `json:"round_open,omitempty"`
	VoidReviews    int  `json:"void_reviews"`
	RoundRebuttals int  `json:"round_rebuttals"`
	TotalRebuttals int  `json:"total_rebuttals"`
	// Disputed lists the reviewers whom the creator has just rebutted, and Appealed those who await the arbiter.
	Disputed []string `json:"disputed,omitempty"`
	Appealed []string `json:"appealed,omitempty"`
	// Edited is set once a fix of this round has changed the tree, since a ruling may then be about another tree.
	Edited bool `json:"edited,omitempty"`

	// seen is the look at the tree that the event in hand has brought. It never outlives that event, so no rule can
	// rely on a look that is older than an agent's last word.
	seen *Seen
}

// Start returns the first state of a run. The record names the run, its options, its base and its starting time.
// A plan that it brings takes the place of the planner's first one.
// A change that exists already is brought into the tree, and reviewed at once.
func Start(record Record, change Restore) State {
	s := State{Record: record, CreatedJobs: []string{}, Pending: map[string]PendingJob{}, Edits: Edits{Restore: change}}
	s.Version, s.Timestamp, s.ReviewStatus = RecordVersion, record.Started, map[string]Verdict{}
	s.Head, s.NextBase = record.BaseCommit, record.BaseTree
	switch {
	case s.Options.Mode == ReviewOnly || s.Restoring():
		s.Step = StepVerify
	case s.CurrentPlan != "":
		s.takePlan(s.CurrentPlan)
	case s.Options.Plan:
		s.Step = StepPlan
	default:
		s.Step = StepImplement
	}
	s.proceed()
	return s
}

// Apply returns the state after an event that happened at now. Nothing else changes a state, and s stays as it is.
func Apply(s State, now time.Time, event Event) State {
	s.CreatedJobs, s.Remarks = slices.Clip(s.CreatedJobs), slices.Clip(s.Remarks) // These only grow.
	s.Jobs, s.Objections = slices.Clone(s.Jobs), slices.Clone(s.Objections)
	s.Findings, s.Rulings = slices.Clone(s.Findings), slices.Clone(s.Rulings)
	s.Pending, s.ReviewStatus = maps.Clone(s.Pending), maps.Clone(s.ReviewStatus)
	s.Timestamp = now
	event.apply(&s)
	s.proceed()
	s.seen = nil
	return s
}

// proceed follows the steps until one has to wait, or the run ends.
func (s *State) proceed() {
	if s.Restoring() {
		return
	}
	if s.Outcome == "" && s.Recheck {
		s.recheck()
	}
	for last := Step(""); s.Outcome == "" && !s.Recheck && s.Step != last; {
		last = s.Step
		steps[s.Step](s)
	}
}

// moveTo leaves the current step and its jobs behind.
func (s *State) moveTo(step Step) {
	s.Step, s.Pending = step, map[string]PendingJob{}
}

func (s *State) end(outcome Outcome, format string, args ...any) {
	s.Outcome, s.Cause = outcome, fmt.Sprintf(format, args...)
}

// remark tells the person now, and the reader of the summary later.
func (s *State) remark(format string, args ...any) {
	s.Remarks = append(s.Remarks, fmt.Sprintf(format, args...))
}

// look returns the tree as it is now, or asks for a snapshot. If since is a tree, the files that differ are named.
func (s *State) look(since string) (Seen, bool) {
	if s.seen == nil {
		s.Snapshot = &Snapshot{Since: since}
		return Seen{}, false
	}
	return *s.seen, true
}

// without returns a copy of names that lacks those for which drop is true.
func without(names []string, drop func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), drop)
}
