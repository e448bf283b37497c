package loop

import (
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/delegation"
)

// Outcome is how a run ended. It is empty while the run goes on, and after it was killed.
type Outcome string

// The outcomes. Planned is that of PlanOnly.
const (
	Approved    Outcome = "approved"
	Rejected    Outcome = "rejected"
	Stalled     Outcome = "stalled"
	TreeChanged Outcome = "tree_changed"
	Failed      Outcome = "failed"
	NeedsPerson Outcome = "needs_person"
	Interrupted Outcome = "interrupted"
	Planned     Outcome = "planned"
)

// Words is the outcome for people.
func (o Outcome) Words() string {
	switch o {
	case "":
		return "unfinished"
	case NeedsPerson:
		return "needs a person"
	}
	return strings.ReplaceAll(string(o), "_", " ")
}

// RecordVersion is the format of the checkpoint and of run.json.
const RecordVersion = 1

// Record is a run's history. It is the first part of the checkpoint, and is promoted as run.json.
type Record struct {
	Version int     `json:"version"`
	Run     string  `json:"run"`
	Options Options `json:"options"`
	// Root is where the control root was, so that a copy of the repository can tell its own tree from the original.
	Root string `json:"root,omitempty"`
	Step Step   `json:"step"`
	// Iteration is the review round, and 0 before the first.
	Iteration int       `json:"iteration"`
	Outcome   Outcome   `json:"outcome,omitempty"`
	Cause     string    `json:"cause,omitempty"`
	Started   time.Time `json:"started"`
	Timestamp time.Time `json:"timestamp"`

	BaseCommit string `json:"base_commit"`
	BaseTree   string `json:"base_tree"`
	// Tree is the snapshot under review. In an approved run it is the tree that was approved.
	Tree string `json:"tree,omitempty"`
	// VerifiedTree is the last snapshot on which the verify command passed.
	VerifiedTree string `json:"verified_tree,omitempty"`
	// Changes is a short summary of the diff from BaseTree to Tree.
	Changes     string `json:"changes,omitempty"`
	CurrentPlan string `json:"current_plan"`

	// ReviewStatus is each reviewer's last verdict that was not void.
	ReviewStatus map[string]Verdict `json:"review_status"`
	Objections   []Objection        `json:"objections"`
	Jobs         []JobRecord        `json:"jobs"`
	// Remarks are what a reader of the summary must know: a base that was kept, reviewers that were changed.
	Remarks []string `json:"remarks,omitempty"`
}

// Verdict is a reviewer's word on one tree.
type Verdict struct {
	Pass bool `json:"pass"`
	// Withdrawn marks a rejection whose reviewer lost the dispute.
	Withdrawn bool   `json:"withdrawn,omitempty"`
	Tree      string `json:"tree"`
	Round     int    `json:"round"`
	Job       string `json:"job"`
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
	// Answered: the creator changed the tree, and the next round judged it.
	Answered           Settlement = "answered with a change"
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
