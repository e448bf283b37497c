package agy

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

const (
	own    = "11111111-1111-4111-8111-111111111111"
	theirs = "22222222-2222-4222-8222-222222222222"
	child  = "33333333-3333-4333-8333-333333333333"
)

// These screens follow public descriptions of agy. They are not captures.
func TestScreens(t *testing.T) {
	rule := strings.Repeat("─", 30) + "\n"
	prompt := rule + "Run this command?\n> 1. Yes\n4. No, cancel\nesc to cancel"
	for styled, want := range map[string]agent.Status{
		"  Run this command?\n" + rule + ">\n" + rule + "? for shortcuts": {State: agent.Idle},
		rule + "> half a\n" + rule:                                        {State: agent.Idle, Input: "half a"},
		rule + ">\n" + rule + "esc to cancel":                             {State: agent.Working},
		rule + ">\n" + rule:                                               {State: agent.Unknown},

		prompt:                                   {State: agent.Blocked, Dialog: "a permission prompt"},
		"> Yes, I trust this folder\n  No, exit": {State: agent.Blocked, Dialog: "the folder trust dialog"},
	} {
		assert.Check(t, cmp.Equal(Kind().Inspect(agent.Instance{}, &mux.Screen{Styled: styled}), want), styled)
	}
}

func TestGreyHintIsNotInput(t *testing.T) {
	rule := strings.Repeat("─", 30) + "\n"
	styled := rule + "> \x1b[38;5;8mEdits are accepted (shift+tab\n  to cycle)\x1b[0m\n" + rule + "? for shortcuts"
	assert.Equal(t, Kind().Inspect(agent.Instance{}, &mux.Screen{Styled: styled}), agent.Status{State: agent.Idle})
}

func TestUnderAStatusLineTheFilesTellTheState(t *testing.T) {
	in, rule := agenttest.Instance(t, Kind()), strings.Repeat("─", 30)+"\n"
	state := func() agent.State {
		return Kind().Inspect(in, &mux.Screen{Styled: rule + ">\n" + rule + "main | 12% of context"}).State
	}
	assert.Equal(t, state(), agent.Idle)
	prompt := func() {
		logged(t, in, "Forwarding user message to conversation "+own)
		_, transcript := current(in)
		agenttest.Append(t, transcript, `{"type":"USER_INPUT","status":"DONE"}`)
		assert.Equal(t, state(), agent.Working)
	}
	prompt()
	logged(t, in, "agent executor error: UNKNOWN")
	assert.Equal(t, state(), agent.Idle)
	prompt()
	_, transcript := current(in)
	agenttest.Append(t, transcript, `{"type":"PLANNER_RESPONSE","status":"DONE","content":"Done."}`)
	assert.Equal(t, state(), agent.Idle)
}

func TestLaunchWarnsOfWhatAgyCannotEnforce(t *testing.T) {
	for level, want := range map[registry.Permissions]struct{ args, warning string }{
		registry.ReadOnly:  {"", "no read-only mode"},
		registry.Workspace: {"--mode accept-edits", "allow there: '/my bin/mam' job, make"},
		registry.Full:      {skipPermissions, "answer its dialog once"},
	} {
		launch := agenttest.Launch(t, Kind(),
			registry.Settings{Permissions: level, Allow: []string{"make"}, Trust: true})
		logged(t, launch.Instance, "Streaming conversation "+own)
		command, err := Kind().Launch(t.Context(), launch)
		assert.NilError(t, err)
		assert.Check(t, cmp.Equal(strings.Join(command.Argv[5:], " "), want.args))
		assert.Check(t, cmp.Contains(strings.Join(command.Warnings, "\n"), want.warning))
		assert.Check(t, cmp.Len(Kind().Visited(launch.Instance), 0), "the last process's log was kept")
	}
}

func stored(t *testing.T) agent.Instance {
	in := agenttest.Instance(t, Kind())
	for _, id := range []string{own, theirs} {
		for _, path := range []string{
			"conversations/ID.db", "conversations/ID.db-wal", "brain/ID/task.md",
			"presence/ID.lock", "annotations/ID.pbtxt",
		} {
			agenttest.Append(t, home(in)+"/"+strings.Replace(path, "ID", id, 1), id)
		}
		agenttest.Append(t, home(in)+"/history.jsonl", `{"display":"`+own+`","conversationId":"`+id+`"}`)
	}
	return in
}

func TestPurgeLeavesEveryOtherConversation(t *testing.T) {
	in := stored(t)
	for range 2 {
		assert.NilError(t, Kind().Purge(t.Context(), in, own))
	}
	assert.DeepEqual(t, len(agent.Glob(home(in), "*/*")), 5)
	assert.Check(t, cmp.Len(filesOf(in, theirs), 5))
	assert.Equal(t, agenttest.Read(t, home(in)+"/history.jsonl"),
		`{"display":"`+own+`","conversationId":"`+theirs+`"}`+"\n")
}

func TestPurgeRefusesAnUnknownLayout(t *testing.T) {
	for _, path := range []string{
		"conversations/" + own + ".v3", "threads/" + own + "/data", "conversations/w/" + own + ".db",
	} {
		in := stored(t)
		agenttest.Append(t, home(in)+"/"+path, "")
		assert.ErrorContains(t, Kind().Purge(t.Context(), in, own), "nothing was deleted")
		assert.Check(t, cmp.Len(filesOf(in, own), 5))
	}
	in := stored(t)
	agenttest.Append(t, home(in)+"/brain/"+child+"/task.md", "")
	assert.ErrorContains(t, Kind().Purge(t.Context(), in, child), "no database of its own")
	assert.ErrorContains(t, Kind().Purge(t.Context(), agenttest.Instance(t, Kind()), own), "not laid out as MAM knows")
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind(), own) }
