package loop

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/delegation"
)

// jobKinds gives the kind of job that each step sends.
var jobKinds = map[Step]delegation.Kind{
	StepPlan:       delegation.Plan,
	StepCritique:   delegation.Critique,
	StepRefine:     delegation.Refine,
	StepImplement:  delegation.Implement,
	StepRepair:     delegation.Fix,
	StepReview:     delegation.Review,
	StepReopen:     delegation.Arbitrate,
	StepReplan:     delegation.Refine,
	StepFix:        delegation.Fix,
	StepAdjudicate: delegation.Adjudicate,
	StepArbitrate:  delegation.Arbitrate,
}

// PendingJob is what the current step wants of one agent. It may take several jobs to get it.
type PendingJob struct {
	// Job is empty while a new job is due.
	Job string `json:"job"`
	// Flaw is what was wrong with the tags of FlawedJob, which this job repeats.
	Flaw      string `json:"flaw,omitempty"`
	FlawedJob string `json:"flawed_job,omitempty"`
	// First is what that job said, if it was a review. Its findings count, and the next report gives the verdict.
	First *Answer `json:"first,omitempty"`
	Retry
	Answer  *Answer  `json:"answer,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

func (p PendingJob) awaited() bool { return p.Job != "" && p.Answer == nil && p.Failure == nil }

// askAll returns the answers of all the agents, once it has them, and until then keeps a job going for each.
// A failure ends the run only when the other agents have answered, so that a resume can use their finished work.
func (s *State) askAll(agents []string) (answers []Answer, complete bool) {
	var outcome Outcome
	var causes []string
	waiting := false
	for _, agent := range agents {
		pending := s.Pending[agent]
		if pending.Job == "" && pending.Failure == nil {
			pending = s.newJob(agent, pending)
			s.Pending[agent] = pending
		}
		switch {
		case pending.Failure != nil:
			outcome, causes = cmp.Or(outcome, pending.Failure.Outcome), append(causes, pending.Failure.Cause)
		case pending.Answer != nil:
			answers = append(answers, *pending.Answer)
		default:
			waiting = true
		}
	}
	if outcome != "" && !waiting {
		s.end(outcome, "%s", strings.Join(slices.Compact(causes), "\n"))
	}
	return answers, len(answers) == len(agents)
}

// ask is askAll for the planner or the creator, either of whom may have a question for a person.
func (s *State) ask(agent string) (Answer, bool) {
	answers, complete := s.askAll([]string{agent})
	if !complete {
		return Answer{}, false
	}
	if answers[0].Asks {
		s.Question = agent + " has a question:\n" + Excerpt(answers[0].Text)
		delete(s.Pending, agent)
		s.end(NeedsPerson, "%s", s.OpenQuestion())
		return Answer{}, false
	}
	return answers[0], true
}

// OpenQuestion is the question that the run waits at, with the way to answer it.
func (s State) OpenQuestion() string {
	return s.Question + "\nAnswer with `mam loop --resume --note TEXT`"
}

// newJob names the job before it exists. After a crash the run therefore finds it, and does not pay for it twice.
func (s *State) newJob(agent string, pending PendingJob) PendingJob {
	if used, _, _ := s.Tokens(""); s.OutOfTokens() {
		pending.Failure = &Failure{NeedsPerson, fmt.Sprintf("the run has used %d tokens, and --max-tokens is %d; "+
			"go on with `mam loop --resume --max-tokens N`", used, s.Options.MaxTokens)}
		return pending
	}
	starts := slices.MaxFunc([]time.Time{s.Timestamp, pending.NotBefore}, time.Time.Compare)
	pending.Job = delegation.IDAt(starts, crc32.ChecksumIEEE([]byte(s.Run))+uint32(len(s.CreatedJobs)))
	if agent == s.Options.Creator {
		s.LastTree = ""
	}
	s.CreatedJobs = append(s.CreatedJobs, pending.Job)
	s.Jobs = append(s.Jobs, JobRecord{
		ID: pending.Job, Kind: jobKinds[s.Step], Agent: agent, Round: s.Iteration,
		Status: delegation.Running, Started: starts, StandIn: s.nextStandIn(agent),
	})
	return pending
}

func (e Answered) apply(s *State) {
	record := s.recordJob(e.Job)
	if e.Job.Status == delegation.Completed {
		record.Result = ResultOf(record.Kind, e.Tags)
	}
	pending := s.Pending[record.Agent]
	switch {
	case pending.Job != e.Job.ID:
		return
	case e.Job.Status == delegation.Completed:
		// A job that was only named, and then dropped by a resume, has told the creator nothing.
		s.ConflictsUntold = s.ConflictsUntold && record.Agent != s.Options.Creator
		pending = s.takeReport(pending, *record, e)
	default:
		pending = s.retryOrFail(pending, e.Job)
	}
	s.Pending[record.Agent] = pending
}

// takeReport takes the answer, or asks once more if its tags are flawed.
func (s *State) takeReport(pending PendingJob, job JobRecord, e Answered) PendingJob {
	answer := s.answerOf(job, e.Report, e.Tags)
	if pending.First != nil {
		answer = answer.after(*pending.First)
	}
	if flaw := cmp.Or(flawOf(job.Kind, e.Tags), s.misnamed(answer.Rebuts)); flaw != "" && pending.Flaw == "" {
		again := PendingJob{Flaw: flaw, FlawedJob: job.ID}
		if job.Kind == delegation.Review {
			again.First = &answer
		}
		return again
	}
	if _, problem := e.Tags.Verdict(); job.Kind == delegation.Review && problem != "" && !answer.Contradictory {
		// This verdict names no tree, so it shows as NOT PASS and a resume still asks the reviewer anew.
		s.ReviewStatus[job.Agent] = Verdict{Round: s.Iteration, Job: job.ID, FirstJob: answer.FirstJob}
		s.takeFindings(job.Agent, answer)
		cause := fmt.Sprintf("%s gave no well-formed verdict, twice: %s (job %s)", job.Agent, problem, job.ID)
		return PendingJob{Failure: &Failure{Failed, cause}}
	}
	pending.Answer = &answer
	return pending
}

func (e Unanswered) apply(s *State) {
	agent := s.jobRecord(e.Job).Agent
	if pending := s.Pending[agent]; pending.Job == e.Job {
		pending.Failure = &e.Failure
		s.Pending[agent] = pending
	}
}
