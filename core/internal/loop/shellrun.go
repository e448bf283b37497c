package loop

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// ShellLog is what the shell loop promotes in place of RecordFile: a line per event, each a word and its value.
// Beside it, the folder "record" holds the task, the jobs and their reports.
const ShellLog = "run.log"

type shellRun struct {
	Record
	dir string
	// said holds the latest report of each agent and kind.
	said map[[2]string]string
}

// ReadShellRun replays the log in a folder that the shell loop promoted.
func ReadShellRun(dir string) (Record, error) {
	path := filepath.Join(dir, ShellLog)
	log, err := text.ReadFile(path, 16*text.MiB)
	if err != nil {
		return Record{}, err
	}
	run := shellRun{dir: dir, said: map[[2]string]string{}, Record: Record{Run: filepath.Base(dir), ReviewStatus: map[string]Verdict{}}}
	run.Options.Mode, run.Options.Task, run.Changes = Full, run.kept("task.txt"), run.kept("changes.txt")
	run.readJobs()
	for line := range strings.Lines(log) {
		event, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		run.replay(event, value)
	}
	for i, job := range run.Jobs {
		if job.Status != delegation.Completed {
			run.Jobs[i].Round = run.Iteration // such a job ends the run
		}
	}
	return run.Record, statefile.CheckVersion(path, run.Version, RecordVersion)
}

// kept is empty for what the run did not get as far as.
func (s *shellRun) kept(name string) string {
	content, _ := text.ReadFile(filepath.Join(s.dir, "record", filepath.Base(name)), 16*text.MiB)
	return content
}

func (s *shellRun) readJobs() {
	const stamp = "20060102-150405"
	s.Timestamp, _ = time.Parse(stamp, s.Run[:min(len(s.Run), len(stamp))])
	s.Started = s.Timestamp
	stream, err := os.Open(filepath.Join(s.dir, "record", "jobs.json"))
	if err != nil {
		return
	}
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var job delegation.Job
		if decoder.Decode(&job) != nil {
			break
		}
		if s.jobRecord(job.ID).ID == "" {
			s.Jobs = append(s.Jobs, JobRecord{ID: job.ID, Kind: job.Kind, Agent: job.Session, Started: job.Created})
			s.recordJob(job)
			s.Timestamp = slices.MaxFunc([]time.Time{s.Timestamp, job.Ended}, time.Time.Compare)
			s.Started = slices.MinFunc([]time.Time{s.Started, job.Created}, time.Time.Compare)
		}
	}
	slices.SortStableFunc(s.Jobs, func(a, b JobRecord) int { return a.Started.Compare(b.Started) })
}

func (s *shellRun) replay(event, value string) {
	texts := map[string]*string{
		"root": &s.Root, "dir": &s.Options.Dir, "creator": &s.Options.Creator, "planner": &s.Options.Planner,
		"base": &s.BaseTree, "tree": &s.Tree, "outcome": (*string)(&s.Outcome), "cause": &s.Cause,
	}
	if field := texts[event]; field != nil {
		*field = value
	}
	if field := map[string]*int{"version": &s.Version, "max_loop": &s.Options.MaxLoop, "round": &s.Iteration}[event]; field != nil {
		*field, _ = strconv.Atoi(value)
	}
	switch event {
	case "round":
		s.answerObjections()
	case "reviewers":
		s.Options.Reviewers = strings.Fields(value)
	case "job":
		s.jobEnded(s.jobRecord(value))
	case "verdicts":
		for _, name := range s.Options.Reviewers {
			s.takeVerdict(name, s.lastAnswer(name, delegation.Review))
		}
	case "adjudicated":
		s.takeAdjudication(value, s.lastAnswer(s.Options.Creator, delegation.Fix).report, s.lastAnswer(value, delegation.Adjudicate))
	case "arbitrated":
		s.takeArbitration(value, s.lastAnswer(s.Options.Planner, delegation.Arbitrate))
	}
}

func (s *shellRun) jobEnded(job *JobRecord) {
	report := s.kept(job.ID + ".md")
	s.said[[2]string{job.Agent, string(job.Kind)}] = report
	job.Round, job.Result = s.Iteration, resultOf(job.Kind, tags.Parse(report))
	if job.Kind == delegation.Fix {
		s.takeAnswer(report)
	}
}

func (s *shellRun) lastAnswer(agent string, kind delegation.Kind) answer {
	report := s.said[[2]string{agent, string(kind)}]
	return answer{report: report, tags: tags.Parse(report)}
}
