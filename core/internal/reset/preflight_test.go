package reset

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

func (f *fixture) isRefused(phrases ...string) {
	f.t.Helper()
	r, err := Open(f.t.Context(), f.team, f)
	if err == nil {
		err = r.Preflight(f.t.Context())
	}
	assert.Equal(f.t, fault.KindOf(err), fault.Refused, err)
	for _, phrase := range phrases {
		assert.ErrorContains(f.t, err, phrase)
	}
}

func TestTargetThatCouldNotBePurgedOrCreatedIsRefused(t *testing.T) {
	f := newFixture(t, "a")
	for cause, edit := range map[string]func(*registry.Row){
		"b has no role":           func(row *registry.Row) { row.Role = "" },
		"b has no agent":          func(row *registry.Row) { row.Agent = "" },
		"nonesuch":                func(row *registry.Row) { row.Agent = "nonesuch" },
		"also belongs to a":       func(row *registry.Row) { row.ConversationID = f.row("a").ConversationID },
		"cannot start b: ":        func(row *registry.Row) { row.Agent, row.Settings.Command = "claude", "missing" },
		`unknown permissions "x"`: func(row *registry.Row) { row.Settings.Permissions = "x" },
		`the ID "*"`:              func(row *registry.Row) { row.Earlier = []string{"*"} },
	} {
		f.add("b")
		f.edit("b", edit)
		f.isRefused(cause, f.team.Root.Registry())
	}
}

func TestRefusalNamesEveryCause(t *testing.T) {
	f := newFixture(t, "a", "b")
	f.edit("b", func(row *registry.Row) { row.Role = "" })
	f.openJobs = []delegation.Job{{ID: "job-1", Session: "a"}}
	t.Setenv(session.SessionVariable, "a")
	t.Setenv("MAM_INSTANCE", "")
	admission, err := f.team.Root.AdmitUpdate(t.Context())
	assert.NilError(t, err)
	defer admission.Release()

	f.isRefused("b has no role", "job-1", "the caller, a, is itself a target", "an update is under way")
}

func TestDamagedSpecIsRefused(t *testing.T) {
	f := newFixture(t, "a")
	assert.NilError(t, f.open().save())
	path := f.team.Root.ResetSpec()
	stored, err := os.ReadFile(path)
	assert.NilError(t, err)
	sound := string(stored)
	replaced := func(old, with string) string { return strings.Replace(sound, old, with, 1) }
	for content, cause := range map[string]string{
		"":                              "damaged",
		sound[:len(sound)/2]:            "damaged",
		"{}":                            "no format version",
		`{"version":1}`:                 "no agent",
		`{"version":1,"agents":[null]}`: "no name",

		replaced(`"version": 1`, `"version": 2`):       "mam update",
		replaced(`"custom"`, `"nonesuch"`):             "nonesuch",
		replaced(`"creator"`, `"boss"`):                "boss",
		replaced(`"new_instance"`, `"other_instance"`): "no new instance",
	} {
		assert.NilError(t, os.WriteFile(path, []byte(content), 0o600))
		f.isRefused(path, cause)
	}
}
