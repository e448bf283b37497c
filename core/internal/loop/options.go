package loop

import (
	"time"

	"multi-agent-mux/core/internal/delegation"
)

// Mode says which phases a run has.
type Mode string

// The modes.
const (
	Full Mode = "loop"
	// ReviewOnly judges a tree that has no creator.
	ReviewOnly Mode = "review"
	// PlanOnly ends with the plan.
	PlanOnly Mode = "discuss"
)

// Options are what a run was asked to do.
type Options struct {
	Mode      Mode     `json:"mode"`
	Task      string   `json:"task"`
	Creator   string   `json:"creator,omitempty"`
	Planner   string   `json:"planner,omitempty"`
	Reviewers []string `json:"reviewers"`
	// Dir is the working tree: the creator's, where there is one.
	Dir         string `json:"dir"`
	Plan        bool   `json:"plan,omitempty"`
	PlanTalk    int    `json:"plan_talk"`
	ApprovePlan bool   `json:"approve_plan,omitempty"`
	MaxLoop     int    `json:"max_loop"`
	MaxRebut    int    `json:"max_rebut"`
	// MaxRebutTotal is nil for the product of MaxRebut and MaxLoop.
	MaxRebutTotal *int          `json:"max_rebut_total,omitempty"`
	MaxTokens     int64         `json:"max_tokens,omitempty"`
	Verify        string        `json:"verify,omitempty"`
	Exclude       []string      `json:"exclude,omitempty"`
	Timeout       time.Duration `json:"timeout_ns"`
	IdleTimeout   time.Duration `json:"idle_timeout_ns,omitempty"`
	WaitLimit     time.Duration `json:"wait_limit_ns,omitempty"`
	Cleanup       bool          `json:"cleanup,omitempty"`
	// Parent is a job that the run's jobs end with.
	Parent string `json:"parent,omitempty"`
}

// DefaultOptions are those of a run with no flag but its task.
func DefaultOptions() Options {
	return Options{Mode: Full, PlanTalk: 1, MaxLoop: 3, MaxRebut: 1, Timeout: delegation.DefaultTimeout}
}
