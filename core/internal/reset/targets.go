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
	// NotEmptied names the running agents whose contexts a new reset would empty, but this rerun does not.
	NotEmptied []string `json:"not_emptied,omitempty"`
}

// Overview looks at the registry as it is now.
func (r *Reset) Overview() (Overview, error) {
	overview := Overview{Rerun: r.rerun, Targets: []Target{}, LeftOut: []LeftOut{}, NotEmptied: r.notEmptied}
	rows, err := registry.Load(r.root)
	if err != nil {
		return overview, err
	}
	for _, e := range r.spec.Agents {
		overview.Targets = append(overview.Targets, r.describe(e, rows))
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

// Recreating lists the agents that an earlier reset has purged and this one is to create, as it would create them.
func (r *Reset) Recreating() ([]registry.Row, error) {
	var purged []registry.Row
	for _, e := range r.spec.Agents {
		target, err := r.target(e)
		if err != nil {
			return nil, err
		}
		if target.Stage == ToCreate {
			purged = append(purged, e.desiredRow())
		}
	}
	return purged, nil
}

// Desired lists the row with which each target would come back.
func (r *Reset) Desired() (rows []registry.Row) {
	for _, e := range r.spec.Agents {
		rows = append(rows, e.desiredRow())
	}
	return rows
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
	case rows.IsProtected(row.ConversationID) || slices.ContainsFunc(row.Earlier, rows.IsProtected):
		return "its conversation is protected (it is in " + registry.ProtectionKey + ")"
	case row.Settings.Worktree != "":
		return "it works in the worktree of " + row.Settings.Worktree
	case row.Owner != "":
		return "it was started for one run only"
	case !row.WorksIn(r.root.Dir):
		return fmt.Sprintf("it works in %q, not in the control root (the folder with .mam/)", row.Pane.Cwd)
	}
	return ""
}

// describe reads a target's stage from its row.
func (r *Reset) describe(e *entry, rows *registry.Registry) Target {
	target := Target{Name: e.Name, Agent: e.Agent, Role: e.Role, PreviousID: e.PreviousID}
	row := rows.Find(e.Name)
	if row != nil && row.Instance == e.NewInstance && row.ConversationID != "" {
		target.NewID, target.Recorded = row.ConversationID, true
		target.Differs = row.ConversationID != e.PreviousID || r.cannotReopen(*row)
	}
	switch target.Reason = r.whyLeftAlone(e, row, rows); {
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

// cannotReopen reports whether the agent's CLI only ever starts new conversations. It may give them all the same ID.
func (r *Reset) cannotReopen(row registry.Row) bool {
	a, err := r.team.Bind(row)
	return err == nil && !a.Kind.Offers(a.Instance).Resume
}

// whyLeftAlone says what a person has done with the name that the reset must not undo.
func (r *Reset) whyLeftAlone(e *entry, row *registry.Row, rows *registry.Registry) string {
	switch {
	case row == nil && e.Onboarded:
		return "its new row was removed"
	case row == nil:
		return ""
	case row.Instance == e.NewInstance && row.Status == registry.Terminated:
		return "its new instance was purged by another command"
	case row.Instance == e.NewInstance:
		return ""
	case row.Instance != e.OldInstance:
		return "another command has created an agent of this name"
	}
	return r.outOfScope(*row, rows)
}
