package loop

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
)

// checkpoint is a Record with what it takes to go on. It is saved before each dispatch and after each result.
// A step changes it only once its jobs have answered, so after a crash the step simply runs again.
type checkpoint struct {
	Record
	CreatedJobs []string `json:"created_jobs"`
	// Asked holds the jobs of the current step, by agent.
	Asked map[string]*asking `json:"asked"`
	// Head is the commit that was last seen checked out.
	Head string `json:"head"`
	// Question is an agent's question that no person has answered yet.
	Question string `json:"question,omitempty"`

	Talks int `json:"plan_talks"`
	// Critique and Answer are the jobs with the creator's last word on the plan and on the code.
	Critique string `json:"critique_job,omitempty"`
	Answer   string `json:"answer_job,omitempty"`
	// RoundOpen is set until the round's verdicts count, so that a void review uses no round.
	RoundOpen      bool `json:"round_open,omitempty"`
	VoidReviews    int  `json:"void_reviews"`
	VerifyFailures int  `json:"verify_failures"`
	RoundRebuts    int  `json:"round_rebuttals"`
	TotalRebuts    int  `json:"total_rebuttals"`
	// Disputed lists the reviewers of the current exchange, and Appealed those whose ruling awaits the arbiter.
	Disputed []string `json:"disputed,omitempty"`
	Appealed []string `json:"appealed,omitempty"`
	// Edited is set once a fix of this round has changed the tree: a ruling may then be about another tree than Tree.
	Edited bool `json:"edited,omitempty"`
}

func loadCheckpoint(path string) (*checkpoint, error) {
	var state checkpoint
	if err := statefile.ReadJSON(path, RecordVersion, &state); err != nil {
		return nil, err
	}
	_, known := steps[state.Step]
	if !known || !filepath.IsLocal(state.Run) || state.Run != filepath.Base(state.Run) || state.Run == "." ||
		state.Asked == nil || state.ReviewStatus == nil || slices.Contains(slices.Collect(maps.Values(state.Asked)), nil) {
		return nil, statefile.Damaged(path, "its run, step or jobs are missing")
	}
	return &state, nil
}

// ReadRecord reads a checkpoint or a promoted run.json.
func ReadRecord(path string) (Record, error) {
	var record Record
	err := statefile.ReadJSON(path, RecordVersion, &record)
	return record, err
}

// update changes the checkpoint and saves it. Jobs that run at once take turns here.
func (r *Runner) update(change func()) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change()
	r.Timestamp = time.Now()
	shown := r.Record
	shown.Jobs, shown.Objections, shown.ReviewStatus = slices.Clone(r.Jobs), slices.Clone(r.Objections), maps.Clone(r.ReviewStatus)
	r.Progress.Show(shown)
	return statefile.WriteJSON(r.Paths.Checkpoint, r.checkpoint)
}

func (r *Runner) save() error { return r.update(func() {}) }

// moveTo leaves the current step and its jobs behind.
func (r *Runner) moveTo(step Step) error {
	r.Step, r.Asked = step, map[string]*asking{}
	return nil
}
