package loop

import (
	"maps"
	"slices"
	"time"

	"multi-agent-mux/core/internal/delegation"
)

// Effect is something that the runner does for a run. Each is safe to repeat after a crash, and ends with an Event.
// Effects are comparable, so that the runner can tell which ones it has started already.
type Effect interface{ effect() }

// Ask gives an agent a job, or takes the job over if it exists. It ends with Answered or Unanswered.
type Ask struct {
	Job, Agent string
	Kind       delegation.Kind
	// NotBefore delays a job that follows a usage limit or an error of the vendor.
	NotBefore time.Time
}

// Cancel ends a job whose answer is no longer wanted. It ends with JobSeen.
type Cancel struct{ Job string }

// Snapshot looks at the working tree. It ends with Seen.
type Snapshot struct {
	// Since is an earlier tree. If it is set, the files that differ from it are named.
	Since string `json:"since,omitempty"`
}

// Verify runs a verify command. It ends with Verified.
type Verify struct {
	Command string
	// Final marks the command that follows the reviews.
	Final bool
}

// ConfirmPlan asks a person whether the plan is to be built. It ends with Confirmed, or with Aborted on a no.
type ConfirmPlan struct{}

func (Ask) effect()         {}
func (Cancel) effect()      {}
func (Snapshot) effect()    {}
func (Verify) effect()      {}
func (ConfirmPlan) effect() {}

// Next lists everything that should be going on now. The run is over when the list is empty.
func Next(s State) []Effect {
	// Cancelling comes first and alone, so that no agent is still at an old job when the tree is looked at.
	if unwanted := s.unwantedJobs(); len(unwanted) > 0 {
		return unwanted
	}
	switch {
	case s.Outcome != "":
		return nil
	case s.Restoring():
		return []Effect{s.Restore}
	case s.Snapshot != nil:
		return []Effect{*s.Snapshot}
	case s.Verifying:
		return []Effect{Verify{Command: s.Options.Verify}}
	case s.Step == StepVerifyFinal:
		return []Effect{Verify{Command: s.Options.VerifyFinal, Final: true}}
	case s.Step == StepCommit:
		return []Effect{Commit{s.Tree}}
	case s.Step == StepApprovePlan:
		return []Effect{ConfirmPlan{}}
	}
	var asks []Effect
	for _, agent := range slices.Sorted(maps.Keys(s.Pending)) {
		if pending := s.Pending[agent]; pending.awaited() {
			asks = append(asks, Ask{pending.Job, agent, jobKinds[s.Step], pending.NotBefore})
		}
	}
	return asks
}

// unwantedJobs cancels the open jobs that no step waits for, and all of them after a signal. Any other end leaves a
// job open, so that an agent which waits for a person can still finish it.
func (s State) unwantedJobs() (cancels []Effect) {
	for _, job := range s.Jobs {
		if job.Status == delegation.Running && (s.Outcome == Interrupted || s.Pending[job.Agent].Job != job.ID) {
			cancels = append(cancels, Cancel{job.ID})
		}
	}
	return cancels
}
