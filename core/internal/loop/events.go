package loop

import (
	"cmp"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// Event is something that has happened to a run: the end of an Effect, or an act of the user.
type Event interface{ apply(*State) }

// Answered is a job that has ended. Only a completed one has a report.
type Answered struct {
	Job    delegation.Job
	Report string
	Tags   tags.Report
}

// Unanswered is a job that could not be sent, or that nobody waits for any longer though it may still be open.
type Unanswered struct {
	Job string
	Failure
}

// Blocked is a job whose agent needs a person. An empty Cause says that it no longer does.
type Blocked struct{ Job, Cause, Attach string }

// JobSeen is a job as it is stored. One with no status was never created.
type JobSeen struct{ Job delegation.Job }

// Seen is the working tree as it is now.
type Seen struct {
	Tree string
	// Base is the tree without the run's edits. It changes when a pull or the user's commit has come in.
	Base string
	// Head is the commit that is checked out.
	Head string
	// Stray names the files of the main checkout that changed while the creator worked in its worktree.
	Stray string
	// Summary is a few lines about the diff from Base to Tree.
	Summary string
	// Differing names the files that differ from Snapshot.Since.
	Differing []string
}

// Verified is the end of a verify command.
type Verified struct {
	Passed bool
	// NotStarted marks a command that could not be run at all, which no change to the code is likely to mend.
	NotStarted bool
	// Cause says why it failed, and Output holds the last lines that it printed.
	Cause, Output string
}

// Stopped is a signal to the runner.
type Stopped struct {
	Signal int
	Cause  string
}

// Aborted is an error outside any job, or a person's no.
type Aborted struct{ Failure }

// Failure is why something could not go on, and the outcome that this gives the run.
type Failure struct {
	Outcome Outcome `json:"outcome"`
	Cause   string  `json:"cause"`
}

func (e Blocked) apply(s *State) {
	record := s.jobRecord(e.Job)
	record.Blocked, record.Attach = e.Cause, e.Attach
}

func (e JobSeen) apply(s *State) { s.recordJob(e.Job) }

func (e Seen) apply(s *State) {
	e.Base = cmp.Or(e.Base, s.NextBase, s.BaseTree)
	s.Snapshot, s.seen, s.NextBase, s.Head = nil, &e, e.Base, e.Head
	s.seen.Base = s.ReviewBase(e.Base)
	s.noteLastTree(e.Tree)
	if e.Stray != "" {
		s.end(TreeChanged, "%s", StrayCause(e.Stray))
	}
}

// StrayCause is why a run ends whose creator may have edited files outside its worktree.
func StrayCause(files string) string {
	return "the main checkout changed while the creator worked in its worktree (" + files + "), and this run's " +
		"reviewers do not see that; if the edits are not yours, take them back or have `mam review` judge them"
}

func (e Stopped) apply(s *State) { s.Outcome, s.Cause, s.Signal = Interrupted, e.Cause, e.Signal }

func (e Aborted) apply(s *State) {
	if s.Outcome == "" || s.Outcome.Reached() {
		s.Outcome, s.Cause = e.Outcome, e.Cause
	} else { // The first failure is the one to mend.
		s.Cause += "\n" + e.Cause
	}
}
