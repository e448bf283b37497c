//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

var grok = register(cli{
	kind: "grok",
	setUp: func(w *world) {
		w.Link("grok", installed(w.World, "grok"))
		w.Setenv("XAI_API_KEY", "dummy")
		w.Setenv("GROK_DISABLE_AUTOUPDATER", "1")
		settings := `[ui]
permission_mode = "always-approve"

[features]
telemetry = false
remote_fetch = false

[models]
default = "usual"
max_retries = 1
`
		for _, name := range []string{"usual", "chosen"} {
			settings += `
[model.` + name + `]
model = "` + name + `"
base_url = "` + w.model.URL + `/v1"
api_key = "dummy"
api_backend = "chat_completions"
context_window = 200000
supports_reasoning_effort = true
`
		}
		w.Write(w.Home+"/.grok/config.toml", settings)
	},
	stored: storedInFiles,
})

func TestGrokTrustsAFolderOnlyOnRequestAndForOneAgent(t *testing.T) {
	w := newWorld(t, []*cli{grok})
	w.Write(".grok/hooks/stop.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"true"}]}]}}`)
	w.create(grok, "trusting", "creator", "--no-onboard")
	w.Mam("create", "--agent", "grok", "--session", "wary", "--role", "creator").Run().Exits(7).Says("trust")
	assert.Assert(t, strings.Contains(w.Mux.Screen(w.World, w.Session("wary").Pane.ID), "Do you trust"))
}

func TestGrokHasSubAgentsOnlyWhereItHasNoGuard(t *testing.T) {
	w := newWorld(t, []*cli{grok})
	w.create(grok, "fenced", "creator")
	assert.Assert(
		t,
		!slices.ContainsFunc(w.requestsOf(w.lastJob().ID)[0].Tools,
			func(tool model.Tool) bool { return tool.Name == "spawn_subagent" }),
	)
	w.stop("fenced")

	w.create(grok, "agent", "creator", "--no-onboard", "--permissions", "full")
	w.wantSubAgentAwaited(grok)
	w.purge("agent").Run().OK()
	for path, content := range w.filesNaming(w.Home+"/.grok/sessions", "updates.jsonl") {
		assert.Assert(t, !strings.Contains(content, "errand"), "%s is left", path)
	}
}

// The conversation begins without MAM's definition of the agent, which a resume must still apply.
func TestGrokIsGuardedInAnOlderConversationAndAnAwkwardFolder(t *testing.T) {
	w := newWorld(t, []*cli{grok}, rig.RepoAt(`it's "가나다" $y ${z}`))
	w.writeTeam("exit 0", "name: agent, kind: grok, role: creator, permissions: full")
	w.Mam("up", "--trust").Run().OK()
	w.submit("agent", "Begin.").Run().OK()
	id := w.conversation("agent")
	w.stop("agent")
	w.writeTeam("exit 0", "name: agent, kind: grok, role: creator")
	w.Mam("up", "--trust").Run().OK()

	w.goThrough("agent", []situation{
		{"write in HOME", writing(w.Home + "/escaped"), "you may not write"},
		{"write a file", writing(w.Path("made.txt")), "created"},
	})
	assert.Equal(t, w.conversation("agent"), id)
}
