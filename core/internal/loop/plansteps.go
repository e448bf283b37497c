package loop

import (
	"cmp"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/loop/tasks"
)

// Steps is how far a run has got that builds its plan step by step. Each step is reviewed and committed like a task
// of its own. After the last one, the whole change is reviewed against the task.
type Steps struct {
	Tasks []string `json:"tasks"`
	Done  int      `json:"done"`
	// Base is the tree before the first step that changed anything.
	Base    string   `json:"base,omitempty"`
	Commits []string `json:"commits,omitempty"`
	// Rounds adds up the review rounds of the steps that are done.
	Rounds int `json:"rounds"`
}

// Remain reports whether the run is at one of its steps.
func (s Steps) Remain() bool { return s.Done < len(s.Tasks) }

func (r Record) judgesWholeTask() bool { return len(r.Steps.Commits) > 0 && !r.Steps.Remain() }

// ReviewBase is the tree that the reviewers' diff starts from, given the one without the run's uncommitted edits.
func (r Record) ReviewBase(base string) string {
	if r.judgesWholeTask() {
		return r.Steps.Base
	}
	return base
}

// Rounds counts the review rounds of the whole run.
func (r Record) Rounds() int { return r.Steps.Rounds + r.Iteration }

// CurrentTask is the task as the agents are given it.
func (r Record) CurrentTask() string {
	if !r.Steps.Remain() {
		return r.Options.Task
	}
	return fmt.Sprintf("The work is done in steps, and each is reviewed and committed by itself. "+
		"Build, or judge, step %d of %d and nothing more:\n\n%s\n\nThe whole task, as background:\n\n%s",
		r.Steps.Done+1, len(r.Steps.Tasks), r.Steps.Tasks[r.Steps.Done], r.Options.Task)
}

// splitPlan fixes the steps when the work begins. A plan in which none can be found is one step.
func (s *State) splitPlan() {
	if !s.Options.Steps || len(s.Steps.Tasks) > 0 {
		return
	}
	if s.Steps.Tasks, _, _ = tasks.Parse(s.CurrentPlan); len(s.Steps.Tasks) == 0 {
		s.Steps.Tasks = []string{s.Options.Task}
		s.remark("warning: the plan has no list and no `##` sections, so it is built as one step.")
	}
}

func (s *State) finishStep(e Committed) {
	s.remark("Step %d of %d is approved, and committed as %.12s.", s.Steps.Done+1, len(s.Steps.Tasks), e.Commit)
	s.Steps.Base, s.Steps.Commits = cmp.Or(s.Steps.Base, s.BaseTree), append(slices.Clone(s.Steps.Commits), e.Commit)
	s.BaseCommit, s.Head, s.NextBase, s.LastTree = e.Commit, e.Commit, e.Base, e.Base
	s.nextStep()
}

// skipStep is for a step such as "run the tests". The last review finds out whether it should have changed something.
func (s *State) skipStep() {
	s.remark("Step %d of %d changed nothing, so it has no commit.", s.Steps.Done+1, len(s.Steps.Tasks))
	if s.nextStep(); s.judgesWholeTask() {
		s.verify() // The run was at this step already, so nothing else would start it.
	}
}

func (s *State) nextStep() {
	s.Steps.Done++
	s.Steps.Rounds += s.Iteration
	s.forgetReviews()
	if s.Step = StepImplement; s.judgesWholeTask() {
		s.Step = StepVerify
	} else if !s.Steps.Remain() {
		s.end(Stalled, "no step has changed anything, and an empty diff is never approved")
	}
	s.BaseTree, s.Tree, s.Changes = s.ReviewBase(s.NextBase), "", ""
}

// forgetReviews starts the rounds and their budgets anew. The jobs stay, since their tokens count towards the run.
func (s *State) forgetReviews() {
	s.Iteration, s.ReviewStatus, s.CreatorSummary = 0, map[string]Verdict{}, ""
	s.Objections, s.Findings, s.Rulings = nil, nil, nil
	*s = State{
		Record: s.Record, CreatedJobs: s.CreatedJobs, Pending: map[string]PendingJob{},
		Head: s.Head, NextBase: s.NextBase, Question: s.Question, PlanTalks: s.PlanTalks, Edits: s.Edits,
	}
}
