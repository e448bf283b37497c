package codex

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/base/fault"
)

// own is the conversation in testdata. The others are younger.
const (
	own    = "01a2ae4a-dade-7473-bca3-7554b3d63e53"
	child  = "01a2ae4b-0000-7000-8000-000000000001"
	theirs = "01a2ae4c-0000-7000-8000-000000000002"
)

func storeRollout(t testing.TB, in agent.Instance, id string, lines ...string) string {
	path := home(in) + "/sessions/2026/12/25/rollout-2026-12-25T17-41-11-" + id + ".jsonl"
	agenttest.Append(t, path, lines...)
	return path
}

func opening(id, more string) string {
	return `{"type":"session_meta","payload":{"id":"` + id + `"` + more + "}}"
}

// TestScreens gives each screen the state that the files would show if they lagged behind it.
func TestScreens(t *testing.T) {
	blocked := func(dialog string) agent.Status { return agent.Status{State: agent.Blocked, Dialog: dialog} }
	for name, want := range map[string]agent.Status{
		"idle":       {State: agent.Idle},
		"background": {State: agent.Idle},
		"typed":      {State: agent.Idle, Input: "half a sentence"},
		"working":    {State: agent.Working},
		"approval":   blocked("permission prompt"),
		"trust":      blocked("trust this folder"),
		"login":      blocked("login"),
		"model":      blocked("a dialog"),
		"picker":     blocked("a dialog"),
		"agents":     blocked("a dialog"),
	} {
		assert.Check(t, cmp.Equal(readScreen(*agenttest.TitledScreen(t, name), agent.Idle), want), name)
	}
	untitled := agenttest.TitledScreen(t, "idle")
	untitled.Title = ""
	assert.Equal(t, readScreen(*untitled, agent.Idle).State, agent.Starting)
}

func TestPurgeWithoutTheCLITakesSubAgentsAndLeftovers(t *testing.T) {
	in := agenttest.Instance(t, Kind())
	in.Settings.Command = agenttest.Program(t, "exit 1")
	storeRollout(t, in, own, opening(own, ""))
	storeRollout(t, in, child, opening(child, `,"parent_thread_id":"`+own+`"`))
	kept := storeRollout(t, in, theirs, opening(theirs, ""))
	agenttest.Append(t, home(in)+"/"+shownFolder+"/"+own)
	theirPrompt := `{"session_id":"` + theirs + `","text":"about ` + own + `"}`
	agenttest.Append(t, home(in)+"/history.jsonl", `{"session_id":"`+own+`"}`, theirPrompt)

	assert.NilError(t, Kind().Purge(t.Context(), in, own))
	assert.DeepEqual(t, append(rolloutsOf(in, "*"), agent.Glob(home(in), shownFolder+"/*")...), []string{kept})
	assert.Equal(t, agenttest.Read(t, home(in)+"/history.jsonl"), theirPrompt+"\n")
}

func TestPurgeSparesTheHistoryOfAFork(t *testing.T) {
	in := agenttest.Instance(t, Kind())
	in.Settings.Command = agenttest.Program(t, "exit 1")
	storeRollout(t, in, own, opening(own, ""))
	storeRollout(t, in, theirs, opening(theirs, `,"history_base":{"thread_id":"`+own+`"}`))
	assert.Equal(t, fault.KindOf(Kind().Purge(t.Context(), in, own)), fault.InUse)
	assert.Assert(t, cmp.Len(rolloutsOf(in, "*"), 2))
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind(), own) }
