package runstore

import (
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
)

// Summary is a run as a listing shows it.
type Summary struct {
	Run     string       `json:"run"`
	Mode    loop.Mode    `json:"mode"`
	Outcome loop.Outcome `json:"outcome"`
	// Going tells a run that has no outcome yet from one that was killed.
	Going   bool      `json:"going"`
	Parked  bool      `json:"parked"`
	Task    string    `json:"task"`
	Step    loop.Step `json:"step"`
	Rounds  int       `json:"rounds"`
	Started time.Time `json:"started,omitzero"`
	// Tokens is null if no job has a count.
	Tokens *int64 `json:"tokens"`
	Dir    string `json:"dir"`
	Commit string `json:"commit"`
	// Next is the command that takes the run further, if there is one.
	Next string `json:"next"`
}

// ShortID is the end of a run's ID, which every command accepts in place of the whole.
func ShortID(run string) string { return run[strings.LastIndex(run, "-")+1:] }

// Summarize describes a run that is not going.
func (s Store) Summarize(record loop.Record) Summary {
	summary := Summary{
		Run: record.Run, Mode: record.Options.Mode, Outcome: record.Outcome, Parked: record.Parked,
		Task: record.Options.Task, Step: record.Step, Rounds: record.Rounds(), Started: record.Started,
		Dir: record.Options.Dir, Commit: record.Commit, Next: s.nextCommand(record),
	}
	if total, counted, _ := record.Tokens(""); counted > 0 {
		summary.Tokens = &total
	}
	return summary
}

// Words says how the run stands, for people.
func (s Summary) Words() string {
	switch {
	case s.Run == "":
		return "waiting"
	case s.Going:
		return "running"
	case s.Parked:
		return s.Outcome.Words() + ", parked"
	}
	return s.Outcome.Words()
}

func (s Store) nextCommand(record loop.Record) string {
	if s.AwaitsLanding(record) {
		return "mam land " + ShortID(record.Run)
	}
	if !s.Resumable(record) {
		return ""
	}
	resume := "mam loop --resume " + ShortID(record.Run)
	// Only the state knows of an open question.
	if state, err := s.Load(record.Run); err == nil && state.Question != "" {
		return resume + " --note ANSWER"
	}
	switch limits := record.Options; {
	case record.Outcome == loop.Rejected:
		return fmt.Sprintf("%s --max-loop %d", resume, limits.MaxLoop+loop.DefaultOptions().MaxLoop)
	case record.Outcome == loop.NeedsPerson && record.OutOfTokens():
		return fmt.Sprintf("%s --max-tokens %d", resume, 2*limits.MaxTokens)
	}
	return resume
}

// Resumable reports whether a run can go on. One that a later run has displaced cannot, because that run has taken
// over its edits, unless only its commit is missing.
func (s Store) Resumable(record loop.Record) bool {
	if record.Parked || record.Outcome.Reached() {
		return record.Parked
	}
	return s.IsCurrent(record) || record.Step == loop.StepCommit
}

// IsCurrent reports whether the checkpoint of a loop's working tree names that loop.
func (s Store) IsCurrent(record loop.Record) bool {
	current, err := s.OfWorktree(record.Options.Worktree).Current(loop.Full)
	return err == nil && current.Run == record.Run
}

const (
	landingFile    = "landing.json"
	landingVersion = 1
)

// Landing is what has been done to bring a run's commit onto another branch.
type Landing struct {
	Version int `json:"version"`
	// Run has the combined tree reviewed. It is saved before that run exists.
	Run string `json:"run,omitempty"`
	// Commit is set once that branch holds the change.
	Commit string `json:"commit,omitempty"`
}

// LandingOf is empty for a run that nobody has tried to land.
func (s Store) LandingOf(run string) (landing Landing) {
	_ = statefile.ReadJSON(s.File(run, landingFile), landingVersion, &landing)
	if landing.Commit == "" && isRunID(landing.Run) {
		if state, err := s.Load(landing.Run); err == nil {
			landing.Commit = state.Commit
		}
	}
	return landing
}

// SaveLanding replaces what LandingOf returns.
func (s Store) SaveLanding(run string, landing Landing) error {
	landing.Version = landingVersion
	return writeJSON(s.File(run, landingFile), landing)
}

// AwaitsLanding reports whether a run's commit is only on the branch of its own worktree.
func (s Store) AwaitsLanding(record loop.Record) bool {
	return record.Commit != "" && record.Options.Worktree != "" && s.LandingOf(record.Run).Commit == ""
}
