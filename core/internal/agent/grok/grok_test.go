package grok

import (
	"strings"
	"testing"
	"time"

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
		"background": {State: agent.Working, OnlyCommands: true},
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
	assert.Equal(t, Kind().Inspect(agenttest.Instance(t, Kind()), agenttest.Screen(t, "idle")).State, agent.Starting)
	assert.Equal(t, Kind().Inspect(recorded(t, 14279), agenttest.Screen(t, "idle")).State, agent.Idle)
}

func TestLaunch(t *testing.T) {
	const (
		common = " --fullscreen --no-leader --disallowed-tools=ask_user_question,enter_plan_mode,exit_plan_mode "
		rules  = "--allow=Bash(a[*]?b) --allow=Bash(a[*]?b *) --allow=Bash(/my bin/mam job *) " +
			"--deny=Bash('/my bin/mam' job *) --rules=Always put env before '/my bin/mam' when you run it. "
	)
	for want, settings := range map[string]registry.Settings{
		"--always-approve --agent STATE/grok-agent.md --no-subagents --rules=Work.": {Permissions: registry.ReadOnly},
		"--always-approve --rules=Work. --model=m --reasoning-effort=high": {
			Permissions: registry.Full, Model: "m", Effort: "high",
		},
		rules + "--yolo -m theirs": {
			Permissions: registry.ReadOnly,
			Model:       "m",
			Allow:       []string{"a*,b"},
			Args:        []string{"--yolo", "-m", "theirs"},
		},
	} {
		launch := agenttest.Launch(t, Kind(), settings)
		launch.Instructions = "Work."
		command, err := Kind().Launch(t.Context(), launch)
		assert.NilError(t, err)
		assert.Check(t, agent.IsUUID(command.ConversationID))
		got := strings.ReplaceAll(strings.Join(command.Argv, " "), launch.StateDir, "STATE")
		assert.Check(t, cmp.Equal(got, "grok --session-id "+command.ConversationID+common+want))
		assert.Check(t, cmp.Len(command.Env, 0), "trust is only granted on request")
	}
}

func TestGrokIsNotIdleUntilItHasRunAHook(t *testing.T) {
	launch := agenttest.Launch(t, Kind(), registry.Settings{Permissions: registry.Workspace})
	agenttest.Append(t, hookProof(launch.Instance)) // An earlier process left this.
	_, err := Kind().Launch(t.Context(), launch)
	assert.NilError(t, err)
	assert.Equal(t, awaitGuard(launch.Instance).State, agent.Starting)
	agenttest.LaunchedAt(t, launch.Instance, time.Now().Add(-2*guardPatience))
	assert.Equal(t, awaitGuard(launch.Instance).State, agent.Blocked)
	agenttest.Append(t, hookProof(launch.Instance))
	assert.Equal(t, awaitGuard(launch.Instance).State, agent.Idle)
}

func TestPurgeTakesSubagentsAndHistoryButNothingOfOthers(t *testing.T) {
	in := recorded(t, 14279)
	in.Settings.Command = agenttest.Program(t,
		`[ "$3" != `+second+` ] || exit 0; rm -r "${GROK_HOME:?}"/sessions/*/"${3:?}"`)
	workspace := home(in) + "/sessions/w/"
	theirs := `{"session_id":"` + other + `","prompt":"about ` + first + `"}`
	agenttest.Append(t, workspace+"prompt_history.jsonl", `{"session_id":"`+first+`"}`, theirs)
	agenttest.Append(t, workspace+other+"/"+updatesFile, "{}")
	agenttest.Append(t, workspace+first+"/subagents/a/meta.json",
		`{"parent_session_id":"`+first+`","child_session_id":"`+second+`"}`)
	agenttest.Append(t, workspace+first+"/subagents/b/meta.json",
		`{"parent_session_id":"copied","child_session_id":"`+other+`"}`)

	for range 2 {
		assert.NilError(t, Kind().Purge(t.Context(), in, first))
	}
	assert.DeepEqual(t, agent.Glob(workspace, "*"), []string{workspace + other, workspace + "prompt_history.jsonl"})
	assert.Equal(t, agenttest.Read(t, workspace+"prompt_history.jsonl"), theirs+"\n")

	in.Settings.Command = agenttest.Program(t, "echo No session found")
	assert.ErrorContains(t, Kind().Purge(t.Context(), in, other), "left "+workspace+other)
}

func TestBadIDs(t *testing.T) { agenttest.RefusesBadIDs(t, Kind(), first) }
