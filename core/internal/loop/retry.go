package loop

import (
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
)

// errorPauses come before each new try after an error that may pass, such as an overload or a broken stream.
var errorPauses = []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute}

// Within --wait-limit, the pauses double from the shortest to the longest.
const (
	shortestPause = 5 * time.Second
	longestPause  = 10 * time.Minute
)

// Retry is how far a job has got in outlasting its vendor's trouble.
type Retry struct {
	// Trouble is what cut the last job short.
	Trouble   string        `json:"trouble,omitempty"`
	NotBefore time.Time     `json:"not_before,omitzero"`
	Errors    int           `json:"errors,omitempty"`
	Pause     time.Duration `json:"pause_ns,omitempty"`
	Waited    time.Duration `json:"waited_ns,omitempty"`
	// HandedOver is the reason for which the job has changed hands since the last pause.
	HandedOver string `json:"handed_over,omitempty"`
}

// retryOrFail makes a new job due after a pause, if the trouble may pass and there is patience left.
func (s *State) retryOrFail(pending PendingJob, job delegation.Job) PendingJob {
	if s.handOver(&pending, s.Job(job.ID)) {
		return pending
	}
	neitherCan := pending.HandedOver != "" && unavailabilities[job.Reason] != ""
	atLimit := job.Reason == delegation.ReasonRateLimit ||
		neitherCan && pending.HandedOver == delegation.ReasonRateLimit
	switch patience := s.Options.WaitLimit - pending.Waited; {
	case job.Passing() && pending.Errors < len(errorPauses):
		pending.Pause = errorPauses[pending.Errors]
		pending.Errors++
	case (job.Passing() || atLimit) && patience > 0:
		pending.Pause = min(max(2*pending.Pause, shortestPause), longestPause, patience)
	case neitherCan:
		pending.Failure = &Failure{NeedsPerson, "neither the agent nor its stand-in can work: " + job.Err().Error()}
		return pending
	default:
		pending.Failure = new(FailureOf(job.Err()))
		return pending
	}
	pending.Trouble = "an error (" + job.Detail + ")"
	if atLimit {
		pending.Trouble, pending.HandedOver = "a usage limit", ""
	}
	pending.Job, pending.NotBefore = "", s.Timestamp.Add(pending.Pause)
	pending.Waited += pending.Pause
	return pending
}

// FailureOf gives an error the outcome that its kind calls for.
func FailureOf(err error) Failure {
	if kind := fault.KindOf(err); kind == fault.NeedsPerson || kind == fault.Unconfirmed {
		return Failure{NeedsPerson, err.Error()}
	}
	return Failure{Failed, err.Error()}
}
