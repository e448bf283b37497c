package reset

import (
	"cmp"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/registry"
)

// Stage is how far a target has come.
type Stage string

// The stages, in order. An agent that a person has taken over meanwhile is LeftAlone.
const (
	ToPurge    Stage = "to purge"
	ToCreate   Stage = "to create"
	ToOnboard  Stage = "to onboard"
	AwaitingID Stage = "awaiting its ID"
	Done       Stage = "done"
	LeftAlone  Stage = "left alone"
)

// Target is an agent that the reset covers.
type Target struct {
	Name       string        `json:"name"`
	Agent      string        `json:"agent"`
	Role       registry.Role `json:"role"`
	Stage      Stage         `json:"stage"`
	PreviousID string        `json:"previous_id"`
	NewID      string        `json:"new_id"`
	Recorded   bool          `json:"recorded"`
	Differs    bool          `json:"differs"`
	// Reason says why it is left alone.
	Reason string `json:"reason,omitempty"`
}

// LeftOut is a row that the reset does not cover.
type LeftOut struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Overview is the team, as the reset sees it.
type Overview struct {
	// Rerun is set where an earlier reset left its spec.
	Rerun   bool      `json:"rerun"`
	Targets []Target  `json:"targets"`
	LeftOut []LeftOut `json:"left_out"`
}

// Overview looks at the registry as it is now.
func (r *Reset) Overview() (Overview, error) {
	overview := Overview{Rerun: r.rerun, Targets: []Target{}, LeftOut: []LeftOut{}}
	rows, err := registry.Load(r.root)
	if err != nil {
		return overview, err
	}
	for _, e := range r.spec.Agents {
		overview.Targets = append(overview.Targets, r.standing(e, rows))
	}
	for _, row := range rows.Sessions {
		if r.spec.find(row.Name) != nil {
			continue
		}
		reason := cmp.Or(r.exclusion(row, rows), "it joined after this reset began")
		overview.LeftOut = append(overview.LeftOut, LeftOut{row.Name, reason})
	}
	return overview, nil
}

// exclusion says why a new reset leaves a row out. It is empty for a target.
func (r *Reset) exclusion(row registry.Row, rows *registry.Registry) string {
	if row.Status != registry.Running {
		return "it is " + string(row.Status)
	}
	return r.outOfScope(row, rows)
}

func (r *Reset) outOfScope(row registry.Row, rows *registry.Registry) string {
	switch {
	case rows.IsOrchestrator(row.ConversationID) || slices.ContainsFunc(row.Earlier, rows.IsOrchestrator):
		return "its conversation is in orchestrator_uuids"
	case row.Settings.Worktree != "":
		return "it works in the worktree of " + row.Settings.Worktree
	case !row.WorksIn(r.root.Dir):
		return fmt.Sprintf("it works in %q, not in the control root", row.Pane.Cwd)
	}
	return ""
}

func (r *Reset) standing(e *entry, rows *registry.Registry) Target {
	target := Target{Name: e.Name, Agent: e.Agent, Role: e.Role, PreviousID: e.PreviousID}
	row := rows.Find(e.Name)
	if row != nil && row.Instance == e.NewInstance && row.ConversationID != "" {
		target.NewID, target.Recorded, target.Differs = row.ConversationID, true, row.ConversationID != e.PreviousID
	}
	switch target.Reason = r.takenOver(e, row, rows); {
	case target.Reason != "":
		target.Stage = LeftAlone
	case row == nil || row.Status == registry.Terminated:
		target.Stage = ToCreate
	case row.Instance != e.NewInstance:
		target.Stage = ToPurge
	case !e.Onboarded || !target.Recorded && !row.Process().Listening():
		target.Stage = ToOnboard
	case !target.Differs:
		target.Stage = AwaitingID
	default:
		target.Stage = Done
	}
	return target
}

// takenOver says what a person has done with the name that the reset must not undo.
func (r *Reset) takenOver(e *entry, row *registry.Row, rows *registry.Registry) string {
	switch {
	case row == nil && e.Onboarded:
		return "its new row was removed"
	case row == nil:
		return ""
	case row.Instance == e.NewInstance && row.Status == registry.Terminated:
		return "its new instance was purged by another command"
	case row.Instance == e.NewInstance:
		return ""
	case !e.isOld(*row):
		return "another command has created an agent of this name"
	}
	return r.outOfScope(*row, rows)
}

// isOld knows an older registry's row by its conversation, since a resume gives such a row its first instance.
func (e *entry) isOld(row registry.Row) bool {
	return row.Instance == e.OldInstance || e.OldInstance == "" && row.Owns(e.PreviousID)
}
