package loop

import (
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
)

// RecordVersion is the format of the checkpoint and of run.json.
const RecordVersion = 2

// Record is a run's history. It is the first part of the checkpoint, and is exported as run.json.
type Record struct {
	Version int    `json:"version"`
	Run     string `json:"run"`
	// Sequence orders a repository's runs by when they last started or resumed. The clock may be set back.
	Sequence int     `json:"sequence,omitempty"`
	Options  Options `json:"options"`
	// Root is where the control root was, so that a copy of the repository can tell its own tree from the original.
	Root string `json:"root,omitempty"`
	Step Step   `json:"step"`
	// Iteration is the review round, and 0 before the first.
	Iteration int     `json:"iteration"`
	Outcome   Outcome `json:"outcome,omitempty"`
	Cause     string  `json:"cause,omitempty"`
	// Signal is the number of the signal that interrupted the run.
	Signal    int       `json:"signal,omitempty"`
	Started   time.Time `json:"started"`
	Timestamp time.Time `json:"timestamp"`

	BaseCommit string `json:"base_commit"`
	BaseTree   string `json:"base_tree"`
	// Tree is the snapshot under review. In an approved run it is the tree that was approved.
	Tree string `json:"tree,omitempty"`
	// VerifiedTree is the last snapshot on which the verify command passed.
	VerifiedTree string `json:"verified_tree,omitempty"`
	// FinalTree is the same for the final verify command.
	FinalTree string `json:"verified_final_tree,omitempty"`
	// Changes is a short summary of the diff from BaseTree to Tree.
	Changes     string `json:"changes,omitempty"`
	CurrentPlan string `json:"current_plan"`
	// CreatorSummary is the start of the report with which the creator first handed the change in.
	CreatorSummary string `json:"creator_summary,omitempty"`

	// Branch is where a run with --commit puts its commit. It is empty for a detached HEAD.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	Steps  Steps  `json:"steps,omitzero"`
	// Parked is set while the run's uncommitted edits are in git, and not in the working tree.
	Parked bool `json:"parked,omitempty"`

	// ReviewStatus is each reviewer's last verdict that was not void.
	ReviewStatus map[string]Verdict `json:"review_status"`
	Objections   []Objection        `json:"objections"`
	Findings     []Finding          `json:"findings,omitempty"`
	Rulings      []Ruling           `json:"rulings,omitempty"`
	Jobs         []JobRecord        `json:"jobs"`
	// Dropped lists the reviewers whom the user took off the run on resuming it.
	Dropped []string `json:"dropped,omitempty"`
	// NotAsked lists the team's reviewers who were not running when the run began.
	NotAsked []string `json:"not_asked,omitempty"`
	// NeverApproved lists the files whose unapproved edits --fresh made part of the base.
	NeverApproved []string `json:"never_approved,omitempty"`
	// Remarks are what a reader of the summary must know: a base that was kept, reviewers that were changed.
	Remarks []string `json:"remarks,omitempty"`
}

// Job is the record of one of the run's jobs.
func (r Record) Job(id string) JobRecord { return *r.jobRecord(id) }

// Verdict is a reviewer's word on one tree.
type Verdict struct {
	Pass bool `json:"pass"`
	// Withdrawn marks a rejection whose reviewer lost the dispute.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// BaseTree is the base of the diff that the reviewer saw.
	BaseTree string `json:"base_tree,omitempty"`
	// Escalates marks a rejection that wants the plan revised.
	Escalates bool   `json:"escalates,omitempty"`
	Tree      string `json:"tree"`
	Round     int    `json:"round"`
	Job       string `json:"job"`
	// FirstJob is set if the reviewer had to be asked again.
	FirstJob string `json:"first_job,omitempty"`
	// Text is the start of a passing report. That of a rejection is in its Objection.
	Text string `json:"text,omitempty"`
}

func (v Verdict) String() string {
	switch {
	case v.Pass:
		return "PASS"
	case v.Withdrawn:
		return "NOT PASS, withdrawn"
	}
	return "NOT PASS"
}

// Settlement is what became of an objection.
type Settlement string

// The settlements.
const (
	Stands Settlement = "stands"
	// AnsweredWithChange means that the creator changed the tree, and the next round judged it.
	AnsweredWithChange Settlement = "answered with a change"
	WithdrawnByAuthor  Settlement = "withdrawn by the reviewer"
	WithdrawnByArbiter Settlement = "withdrawn by the arbiter"
)

// Objection is a rejecting report. Its texts are the first part of what the agents wrote.
type Objection struct {
	Round     int        `json:"round"`
	Reviewer  string     `json:"reviewer"`
	Text      string     `json:"text"`
	Exchanges []Exchange `json:"exchanges,omitempty"`
	// Answer is the creator's last report on the objection, if that was no rebuttal of it.
	Answer     string     `json:"answer,omitempty"`
	Settlement Settlement `json:"settlement"`
}

// Exchange is one dispute over an objection.
type Exchange struct {
	Rebuttal     string `json:"rebuttal"`
	Adjudication string `json:"adjudication"`
	Arbitration  string `json:"arbitration,omitempty"`
}

// JobRecord is one job of a run.
type JobRecord struct {
	ID      string            `json:"id"`
	Kind    delegation.Kind   `json:"kind"`
	Agent   string            `json:"agent"`
	Round   int               `json:"round"`
	Status  delegation.Status `json:"status"`
	Reason  string            `json:"reason,omitempty"`
	Started time.Time         `json:"started"`
	Ended   time.Time         `json:"ended,omitzero"`
	// StandIn describes the agent's stand-in, if the job went to that.
	StandIn string `json:"stand_in,omitempty"`
	// Result is the report's tag in a word or two, such as PASS or OVERRULED.
	Result string `json:"result,omitempty"`
	// Tokens is null where the CLI has no record.
	Tokens *int64 `json:"tokens"`
	// Blocked says what the agent is asking a person, and Attach how to reach it.
	Blocked string `json:"blocked,omitempty"`
	Attach  string `json:"attach,omitempty"`
}

// Tokens adds up the jobs of one agent, or of all if agent is empty. uncounted is the jobs with no record.
func (r Record) Tokens(agent string) (total int64, counted, uncounted int) {
	for _, job := range r.Jobs {
		switch {
		case agent != "" && job.Agent != agent:
		case job.Tokens == nil:
			uncounted++
		default:
			total, counted = total+*job.Tokens, counted+1
		}
	}
	return total, counted, uncounted
}

// Took is the length of a job. One that has not ended counts until now.
func (j JobRecord) Took(now time.Time) time.Duration {
	if !j.Ended.IsZero() {
		now = j.Ended
	}
	return max(now.Sub(j.Started), 0)
}

// Spent adds up the time of an agent's jobs.
func (r Record) Spent(agent string, now time.Time) (total time.Duration) {
	for _, job := range r.Jobs {
		if job.Agent == agent {
			total += job.Took(now)
		}
	}
	return total
}

// Agents lists the run's agents, in the order of their work.
func (r Record) Agents() []string {
	names := append([]string{r.Options.Planner, r.Options.Creator}, r.Options.Reviewers...)
	for _, job := range r.Jobs {
		if !slices.Contains(names, job.Agent) {
			names = append(names, job.Agent)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Reply is something that was said about an objection.
type Reply struct{ Kind, Agent, Text string }

// Replies lists what followed an objection, in order.
func (r Record) Replies(to Objection) (replies []Reply) {
	for _, exchange := range to.Exchanges {
		replies = append(replies, Reply{"Rebuttal", r.Options.Creator, exchange.Rebuttal},
			Reply{"Adjudication", to.Reviewer, exchange.Adjudication},
			Reply{"Arbitration", r.Options.Planner, exchange.Arbitration})
	}
	replies = append(replies, Reply{"Answer", r.Options.Creator, to.Answer})
	return slices.DeleteFunc(replies, func(reply Reply) bool { return reply.Text == "" })
}

// RoleOf is an agent's part in this run.
func (r Record) RoleOf(name string) string {
	switch name {
	case r.Options.Planner:
		return "planner"
	case r.Options.Creator:
		return "creator"
	}
	return "reviewer"
}

// TokenText is Tokens for people.
func (r Record) TokenText(agent string) string {
	switch total, counted, uncounted := r.Tokens(agent); {
	case uncounted == 0:
		return text.Thousands(total)
	case counted == 0:
		return "unknown"
	default:
		return "at least " + text.Thousands(total)
	}
}
