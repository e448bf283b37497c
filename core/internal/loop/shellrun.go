package loop

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// ShellRun is what the shell loop leaves in place of a Record.
type ShellRun struct {
	ID, Task, Verify, Changes string
	// Log has a line for each event: a word, and its value.
	Log  string
	Jobs []delegation.Job
	// Reports holds the report of each job that was completed, by the job's ID.
	Reports map[string]string
}

type shellReplay struct {
	Record
	reports map[string]string
	// answers holds the latest answer of each agent to each kind of job.
	answers map[[2]string]Answer
	// answered lists those who have answered in this step, so that a second review is joined to the first.
	answered []string
}

// Record replays the log, so that a run of the shell loop is reported and checked like any other.
func (run ShellRun) Record() Record {
	replay := shellReplay{reports: run.Reports, answers: map[[2]string]Answer{}, Record: Record{
		Run: run.ID, Options: Options{Mode: Full, Task: run.Task, Verify: run.Verify},
		Changes: run.Changes, ReviewStatus: map[string]Verdict{},
	}}
	replay.takeJobs(run.Jobs)
	for line := range strings.Lines(run.Log) {
		event, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		replay.takeEvent(event, value)
	}
	for i, job := range replay.Jobs {
		if job.Status != delegation.Completed { // Such a job ends the run, so it is of the last round.
			replay.Jobs[i].Round = replay.Iteration
		}
	}
	return replay.Record
}

func (s *shellReplay) takeJobs(jobs []delegation.Job) {
	const stamp = "20060102-150405"
	s.Timestamp, _ = time.Parse(stamp, s.Run[:min(len(s.Run), len(stamp))])
	s.Started = s.Timestamp
	for _, job := range jobs {
		if s.jobRecord(job.ID).ID == "" {
			s.Jobs = append(s.Jobs, JobRecord{ID: job.ID, Kind: job.Kind, Agent: job.Session, Started: job.Created})
			s.recordJob(job)
			s.Timestamp = slices.MaxFunc([]time.Time{s.Timestamp, job.Ended}, time.Time.Compare)
			s.Started = slices.MinFunc([]time.Time{s.Started, job.Created}, time.Time.Compare)
		}
	}
	slices.SortStableFunc(s.Jobs, func(a, b JobRecord) int { return a.Started.Compare(b.Started) })
}

func (s *shellReplay) takeEvent(event, value string) {
	texts := map[string]*string{
		"root": &s.Root, "dir": &s.Options.Dir, "creator": &s.Options.Creator, "planner": &s.Options.Planner,
		"base": &s.BaseTree, "tree": &s.Tree, "outcome": (*string)(&s.Outcome), "cause": &s.Cause,
		"run": &s.Run, "step": (*string)(&s.Step), "verified": &s.VerifiedTree,
	}
	if field := texts[event]; field != nil {
		*field = value
	}
	numbers := map[string]*int{
		"version": &s.Version, "sequence": &s.Sequence, "max_loop": &s.Options.MaxLoop, "round": &s.Iteration,
		"signal": &s.Signal,
	}
	if field := numbers[event]; field != nil {
		*field, _ = strconv.Atoi(value)
	}
	switch event {
	case "step":
		s.answered = nil
	case "round":
		s.closeAnsweredObjections()
	case "exclude":
		s.Options.Exclude = append(s.Options.Exclude, value)
	case "remark":
		s.Remarks = append(s.Remarks, value)
	case "reviewers":
		s.Options.Reviewers = strings.Fields(value)
	case "not_asked":
		s.NotAsked = strings.Fields(value)
	case "job":
		s.takeEndedJob(s.jobRecord(value))
	case "verdicts":
		for _, name := range s.Options.Reviewers {
			s.takeVerdict(name, s.lastAnswer(name, delegation.Review))
		}
	case "adjudicated":
		s.takeAdjudication(value, s.lastAnswer(value, delegation.Adjudicate))
	case "arbitrated":
		s.takeArbitration(value, s.lastAnswer(s.Options.Planner, delegation.Arbitrate))
	}
}

func (s *shellReplay) takeEndedJob(job *JobRecord) {
	said := tags.Parse(s.reports[job.ID])
	answer := s.answerOf(*job, s.reports[job.ID], said)
	if job.Kind == delegation.Review && slices.Contains(s.answered, job.Agent) {
		answer = answer.after(s.lastAnswer(job.Agent, job.Kind))
	}
	s.answered = append(s.answered, job.Agent)
	s.answers[[2]string{job.Agent, string(job.Kind)}] = answer
	job.Round, job.Result = s.Iteration, ResultOf(job.Kind, said)
	switch job.Kind {
	case delegation.Implement:
		s.CreatorSummary = answer.Text
	case delegation.Fix:
		s.takeCreatorsAnswer(answer)
	}
}

func (s *shellReplay) lastAnswer(agent string, kind delegation.Kind) Answer {
	return s.answers[[2]string{agent, string(kind)}]
}
