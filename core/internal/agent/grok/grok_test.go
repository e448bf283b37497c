package grok

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
)

// The sessions in testdata: the one that the process 14279 was launched with, its /new, and another grok's.
const (
	first  = "11111111-1111-4111-8111-111111111111"
	second = "01a2ae49-42e9-7cc1-9378-6faa704e1fe4"
	other  = "31111111-1111-4111-8111-111111111111"
)

func TestScreens(t *testing.T) {
	for name, want := range map[string]agent.Status{
		"idle":       {State: agent.Idle},
		"auth":       {State: agent.Idle},
		"suggestion": {State: agent.Idle},
		"working":    {State: agent.Working},
		"background": {State: agent.Working},
		"permission": {State: agent.Blocked, Dialog: "a permission prompt"},
		"question":   {State: agent.Blocked, Dialog: "a question"},
		"trust":      {State: agent.Blocked, Dialog: "the folder trust dialog"},
		"login":      {State: agent.Blocked, Dialog: "the login screen"},
		"picker":     {State: agent.Blocked, Dialog: "a list to choose from"},
		"scrollback": {State: agent.Blocked, Dialog: "the conversation view, which Space leaves"},
	} {
		assert.Check(t, cmp.Equal(read(*agenttest.Screen(t, name)), want), name)
	}
	assert.Check(t, cmp.Regexp(`^half a sentence .*\n.*\n.* end$`, read(*agenttest.Screen(t, "typed")).Input))
}

func TestABoxWithoutASessionIsNotReady(t *testing.T) {
	assert.Equal(t, Kind{}.Inspect(agenttest.Instance(t, Kind{}), agenttest.Screen(t, "idle")).State, agent.Starting)
	assert.Equal(t, Kind{}.Inspect(recorded(t, 14279), agenttest.Screen(t, "idle")).State, agent.Idle)
}

func TestLaunch(t *testing.T) {
	const job = "--allow=Bash(/my bin/mam job *) --deny=Bash('/my bin/mam' job *) --rules=Always put env before '/my bin/mam' when you run it. "
	for want, settings := range map[string]registry.Settings{
		"--deny=Edit --deny=Bash --no-subagents --permission-mode=default":                             {Permissions: registry.ReadOnly},
		"--allow=Bash(make) --allow=Bash(make *) --deny=Edit --no-subagents --permission-mode=default": {Permissions: registry.ReadOnly, Allow: []string{"make"}},
		"--always-approve --model=m": {Permissions: registry.Full, Model: "m"},
		job + "--yolo -m theirs":     {Permissions: registry.ReadOnly, Model: "m", Args: []string{"--yolo", "-m", "theirs"}},
		job + "--allow=Edit(./**) --allow=Edit(/a[*]?b/**) --allow=Edit(/root/.mam/jobs/**) --no-subagents --permission-mode=default": {
			Permissions: registry.Workspace, Writable: []string{"/a*,b"},
		},
	} {
		command, err := Kind{}.Launch(t.Context(), agenttest.Launch(t, Kind{}, settings))
		assert.NilError(t, err)
		assert.Check(t, agent.IsUUID(command.ConversationID))
		assert.Check(t, cmp.Equal(strings.Join(command.Argv, " "), "grok --session-id "+command.ConversationID+" --fullscreen --no-leader "+want))
		assert.Check(t, cmp.Len(command.Env, 0), "trust is only granted on request")
	}
}

func TestPurgeTakesSubagentsAndHistoryButNothingOfOthers(t *testing.T) {
	in := recorded(t, 14279)
	in.Settings.Command = agenttest.Program(t, `[ "$3" != `+second+` ] || exit 0; rm -r "${GROK_HOME:?}"/sessions/*/"${3:?}"`)
	workspace := home(in) + "/sessions/w/"
	theirs := `{"session_id":"` + other + `","prompt":"about ` + first + `"}`
	agenttest.Append(t, workspace+"prompt_history.jsonl", `{"session_id":"`+first+`"}`, theirs)
	agenttest.Append(t, workspace+other+"/"+updatesFile, "{}")
	agenttest.Append(t, workspace+first+"/subagents/a/meta.json", `{"parent_session_id":"`+first+`","child_session_id":"`+second+`"}`)
	agenttest.Append(t, workspace+first+"/subagents/b/meta.json", `{"parent_session_id":"copied","child_session_id":"`+other+`"}`)

	for range 2 {
		assert.NilError(t, Kind{}.Purge(t.Context(), in, first))
	}
	assert.DeepEqual(t, agent.Glob(workspace, "*"), []string{workspace + other, workspace + "prompt_history.jsonl"})
	assert.Equal(t, agenttest.Read(t, workspace+"prompt_history.jsonl"), theirs+"\n")

	in.Settings.Command = agenttest.Program(t, "echo No session found")
	assert.ErrorContains(t, Kind{}.Purge(t.Context(), in, other), "left "+workspace+other)
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind{}, first) }
