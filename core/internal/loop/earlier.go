package loop

import (
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/delegation"
)

// Rejects reports whether the run has spoken against a tree. That includes a rejection which never came to count,
// because another reviewer failed or the user stopped the run on seeing it.
func (r Record) Rejects(tree string) bool {
	if r.Tree != tree || r.Outcome == Approved {
		return false
	}
	return r.Outcome == Rejected || slices.ContainsFunc(r.Jobs, func(job JobRecord) bool {
		return job.Kind == delegation.Review && job.Round == r.Iteration && strings.HasPrefix(job.Result, "NOT PASS")
	})
}

// Inherit gives a new review the open findings of an earlier run, which its reviewers are to repeat or to drop.
// It returns the objections that stood, by reviewer. No verdict is inherited.
func (r *Record) Inherit(earlier Record) (objections map[string]string) {
	objections = map[string]string{}
	for _, objection := range earlier.OpenObjections() {
		objections[objection.Reviewer] = objection.Text
	}
	for _, finding := range earlier.Findings {
		if finding.Fate == Open && slices.Contains(r.Options.Reviewers, finding.Reviewer) {
			finding.ID, finding.Round = fmt.Sprintf("F%d", len(r.Findings)+1), 0
			r.Findings = append(r.Findings, finding)
		}
	}
	return objections
}
