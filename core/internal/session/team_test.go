package session

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
)

func TestPlanFillsInTheDefaults(t *testing.T) {
	f := newFixture(t)
	dir := f.Root.Dir + "/My Project/sub_dir"
	f.write(dir+"/file", "")
	row, err := f.Plan(registry.Row{
		Agent: "claude-code", Role: "Reviewer", Mux: "tmux", Server: "none", Pane: registry.Pane{Cwd: dir + "/."},
	})
	assert.NilError(t, err)
	assert.Equal(t, row.Name, "my-project-sub-dir-reviewer-claude")
	assert.Equal(t, row.Pane.Cwd, dir)
	assert.Equal(t, row.Settings.Permissions, registry.ReadOnly)
	assert.Equal(t, row.Settings.Home["HOME"], f.home)
	assert.Assert(t, row.Instance != "" && strings.HasSuffix(row.Socket, "/none"), row)
}

func TestPlanRefusesWhatNoAgentCanHave(t *testing.T) {
	f := newFixture(t)
	for cause, change := range map[string]func(*registry.Row){
		"nonesuch":        func(row *registry.Row) { row.Agent = "nonesuch" },
		"unknown role":    func(row *registry.Row) { row.Role = "boss" },
		"is not a folder": func(row *registry.Row) { row.Pane.Cwd = f.Root.Dir + "/missing" },
		`"a,b" cannot be`: func(row *registry.Row) { row.Name = "a,b" },
		`"-a" cannot be`:  func(row *registry.Row) { row.Name = "-a" },
		"needs --command": func(row *registry.Row) { row.Agent = "custom" },
	} {
		row := registry.Row{Agent: "claude", Role: registry.Creator, Mux: "tmux", Server: "none"}
		change(&row)
		_, err := f.Plan(row)
		assert.ErrorContains(t, err, cause)
		assert.Equal(t, fault.KindOf(err), fault.Usage)
	}
}

func TestNameIsFreeOnlyAfterAPurgeAndKeepsItsRole(t *testing.T) {
	f := newFixture(t)
	f.add("a")
	row := f.agent("a").Row
	_, err := f.Create(t.Context(), row)
	assert.ErrorContains(t, err, "exists already")
	assert.NilError(t, f.purgeAgent("a"))
	row.Role = registry.Reviewer
	_, err = f.Create(t.Context(), row)
	assert.ErrorContains(t, err, "a role never changes")
}

func TestWhatCannotBeResumedKeepsItsRow(t *testing.T) {
	for cause, spoil := range map[string]func(*fixture, *registry.Row){
		"no longer exists": func(f *fixture, row *registry.Row) { _ = os.Remove(f.transcript(row.ConversationID)) },
		"is gone":          func(_ *fixture, row *registry.Row) { row.Pane.Cwd += "/missing" },
		"was purged":       func(_ *fixture, row *registry.Row) { row.Status = registry.Terminated },
		"is not a claude":  func(_ *fixture, row *registry.Row) { row.ConversationID = "--all" },
	} {
		f := newFixture(t)
		f.add("a")
		f.edit("a", func(row *registry.Row) { spoil(f, row) })
		before := f.agent("a").Row
		_, _, err := f.Resume(t.Context(), "a")
		assert.ErrorContains(t, err, cause)
		assert.DeepEqual(t, f.agent("a").Row, before)
	}
}

func TestSurveyFindsADeadAgentAndMendKeepsItsLastConversation(t *testing.T) {
	f := newFixture(t)
	f.add("dead")
	f.add("paused")
	f.add("strange")
	last := f.visit("dead", f.store(), true)
	f.edit("strange", func(row *registry.Row) { row.Status, row.Pane.PID = registry.Running, os.Getpid() })

	statuses, err := f.Survey(t.Context())
	assert.NilError(t, err)
	for i, drift := range []Drift{AgentGone, "", Unverifiable} {
		assert.Equal(t, statuses[i].Drift, drift)
		done, err := f.Mend(t.Context(), statuses[i])
		assert.NilError(t, err)
		assert.Equal(t, done != "", drift == AgentGone)
	}

	dead := f.agent("dead")
	assert.Assert(t, dead.Status == registry.Stopped && dead.ConversationID == last, dead.Row)
	assert.Equal(t, f.agent("strange").Status, registry.Running)
}

func TestReconfigureKeepsTheHomeAndLeavesARunningAgent(t *testing.T) {
	f := newFixture(t)
	f.add("stopped")
	f.visit("running", f.add("running"), true)
	for name, model := range map[string]string{"stopped": "big", "running": ""} {
		assert.NilError(t, f.Reconfigure(t.Context(), name, registry.Settings{Model: "big"}))
		settings := f.agent(name).Settings
		assert.Assert(t, settings.Model == model && settings.Home["HOME"] == f.home, settings)
	}
}
