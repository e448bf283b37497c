// Package delegation gives jobs to resident agents and finds out when they end.
package delegation

import (
	"fmt"
	"math/rand/v2"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
)

const jobVersion = 1

// Kind says what a job is for.
type Kind string

// The kinds of job.
const (
	Task       Kind = "task"
	Onboard    Kind = "onboard"
	Plan       Kind = "plan"
	Critique   Kind = "critique"
	Refine     Kind = "refine"
	Implement  Kind = "implement"
	Review     Kind = "review"
	Fix        Kind = "fix"
	Adjudicate Kind = "adjudicate"
	Arbitrate  Kind = "arbitrate"
)

// Kinds lists every kind.
var Kinds = []Kind{Task, Onboard, Plan, Critique, Refine, Implement, Review, Fix, Adjudicate, Arbitrate}

// Status moves from Pending through Running to one of the other three, and never back.
type Status string

// The states of a job.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Completed Status = "completed"
	Errored   Status = "error"
	Cancelled Status = "cancelled"
)

// The reasons for which a job ends.
const (
	ReasonDone         = "done"
	ReasonTurnEnded    = "turn_ended"
	ReasonFailed       = "agent_failed"
	ReasonNoReport     = "no_report"
	ReasonRateLimit    = agent.RateLimit
	ReasonAuth         = agent.Auth
	ReasonAgentError   = agent.Other
	ReasonInterrupted  = "interrupted"
	ReasonAgentExited  = "agent_exited"
	ReasonDeadline     = "deadline_timeout"
	ReasonIdle         = "idle_timeout"
	ReasonNotDelivered = "not_delivered"
	ReasonCancelled    = "cancelled"
	ReasonAgentStopped = "agent_stopped"
	ReasonAbandoned    = "abandoned"
	ReasonParentDone   = "parent_completed"
)

// Job is one request to one agent, as job.json stores it.
type Job struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Kind    Kind   `json:"kind"`
	Session string `json:"session"`
	Status  Status `json:"status"`
	Reason  string `json:"reason"`
	Detail  string `json:"detail,omitempty"`
	Parent  string `json:"parent"`
	// From is the agent that submitted the job, and waits for it.
	From string `json:"from,omitempty"`
	// ByMessage marks a job whose report is the agent's final message.
	ByMessage bool `json:"by_message,omitempty"`
	// ByMarkedMessage marks a job whose agent was asked for a marked message, though it could also write report.md.
	ByMarkedMessage    bool      `json:"by_marked_message,omitempty"`
	TimeoutSeconds     float64   `json:"timeout"`
	IdleTimeoutSeconds float64   `json:"idle_timeout,omitempty"`
	Created            time.Time `json:"created"`
	Started            time.Time `json:"started,omitzero"`
	Ended              time.Time `json:"ended,omitzero"`
	// Tokens is null where the CLI has no record.
	Tokens *int64 `json:"tokens"`

	// Process is the agent's process. Evidence from a later process of the same agent is not this job's.
	Process proc.ID `json:"process"`
	// Submitter is the process that delivers the job.
	Submitter proc.ID `json:"submitter"`
	// Clock is the reading of clock.Awake at submission, and again at delivery. The timeout counts from it.
	Clock time.Duration `json:"clock"`
	// Deliveries has one entry for the line, and one more for a reminder: where the agent's signals stood then.
	Deliveries []agent.Cursor `json:"deliveries,omitempty"`
	// EarlierCommands says that commands of an earlier turn, such as a server, still ran when the job was delivered.
	EarlierCommands bool `json:"earlier_commands,omitempty"`
	// Until is where the agent's signals stood at the job's end, if its tokens were left to be counted later.
	Until agent.Cursor `json:"until,omitempty"`
	// Disowned is the digest of a report that another agent tried to finish the job with.
	Disowned string `json:"disowned,omitempty"`
}

// NewID returns a job ID. IDs sort by time, to the millisecond.
func NewID() string { return IDAt(time.Now(), rand.Uint32()) }

// IDAt is the ID of a job that starts at a given time. The serial tells it from others of the same millisecond.
func IDAt(start time.Time, serial uint32) string {
	start = start.UTC()
	return fmt.Sprintf("%s%03d-%06x", start.Format("20060102-150405"), start.Nanosecond()/1e6, serial&0xffffff)
}

// Open reports whether the job has yet to end.
func (j Job) Open() bool { return j.Status == Pending || j.Status == Running }

func (j Job) reminded() bool { return len(j.Deliveries) > 1 }

// Refusal is the error of a command that cannot run beside this open job.
func (j Job) Refusal() error {
	return fault.Refused.Errorf(
		"job %s of %s is open; wait for it with `mam job wait`, or end it with `mam job cancel %[1]s`", j.ID, j.Session)
}

// Err says why an ended job was not completed.
func (j Job) Err() error {
	if j.Status == Completed {
		return nil
	}
	kind, cause := fault.Failed, j.Reason
	if j.Detail != "" {
		cause += ": " + j.Detail
	}
	if j.Reason == ReasonAuth {
		cause += "; log in to that agent's CLI first"
	}
	if j.Reason == ReasonRateLimit || j.Reason == ReasonAuth {
		kind = fault.NeedsPerson
	}
	return kind.Errorf("%s job %s of %s ended as %s, %s", j.Kind, j.ID, j.Session, j.Status, cause)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// ending is an end state with its reason.
type ending struct {
	status         Status
	reason, detail string
	// report is what a completed job hands in.
	report string
}

func (e ending) applyTo(job Job) Job {
	job.Status, job.Reason, job.Detail = e.status, e.reason, e.detail
	return job
}

// timeLeft is negative for a job that has passed its timeout.
func (s store) timeLeft(job Job) time.Duration {
	return job.Clock + seconds(job.TimeoutSeconds) - s.clock.Awake()
}
