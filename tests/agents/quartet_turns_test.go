//go:build agents

package agents

import (
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

// quartet is the CLIs that speak Chat Completions. They start slowly, so each test takes one agent through much.
var quartet = []*cli{opencode, grok, hermes, agy}

// trio leaves out the stand-in, which enforces no permissions and has no sub-agents.
var trio = quartet[:3]

func TestQuartetTurns(t *testing.T) {
	each(t, quartet, func(t *testing.T, w *world, c *cli) {
		cache := w.outsideFolder()
		w.Write("check.sh", "echo CHECK-OK\n")
		w.Commit("Add the test")
		chosen := map[bool]string{true: "scripted/chosen", false: "chosen"}[c == opencode]
		w.create(c, "agent", "creator", "--no-onboard", "--worktree", "feature", "--model", chosen, "--allow",
			"sh check.sh && git status", "--writable", cache)

		w.model.Use(
			taking(model.Reply{Shell: "sh check.sh && git status"}, writing(cache+"/built"),
				writing(w.Session("agent").Pane.Cwd+"/made")),
		)
		w.submit("agent", "Work.").Run().OK().Says("CHECK-OK")
		assert.Assert(t, w.Exists(cache+"/built") && w.Exists(w.Session("agent").Pane.Cwd+"/made"))
		assert.Equal(t, w.requestsOf(w.lastJob().ID)[0].Model, "chosen")
		w.wantTokensAsReported()

		w.wantFailuresFromTheCLI()
		w.wantInterruptions(c)
		if c == opencode || c == hermes {
			w.wantSubAgentAwaited(c)
		}
		w.wantNoPrompts()
		if c != agy {
			w.wantOutsideGuarded()
		}
	}, rig.RepoAt("가나다 (1), [x]"))
}

func writing(path string) model.Reply {
	return model.Reply{Write: &model.File{Path: path, Content: "x"}}
}

func (w *world) wantFailuresFromTheCLI() {
	for status, reason := range map[int]string{401: "auth", 429: "rate_limit", 400: "agent_error"} {
		w.model.Use(taking(model.Reply{Status: status}))
		w.submit("agent", "Work.").Run().Exits(map[bool]int{true: 1, false: 7}[status == 400])
		assert.Equal(w.t, w.lastJob().Reason, reason)
	}
}

// wantInterruptions has a person, and then a timeout, stop a turn before the model's first word.
func (w *world) wantInterruptions(c *cli) {
	w.model.Use(func(model.Request) model.Reply { return stall })
	waiter := w.submit("agent", "Work.").Start()
	w.awaitStall()
	w.becomes("agent", "working")
	pane := w.Session("agent").Pane.ID
	if c == opencode {
		w.Mux.Type(w.World, pane, "\x1b")
		w.shows(pane, "again to interrupt")
	}
	w.Mux.Type(w.World, pane, map[*cli]string{opencode: "\x1b", grok: "\x03", hermes: "\x03", agy: "\x1b"}[c])
	waiter.Wait().Exits(1)
	assert.Equal(w.t, w.lastJob().Reason, "interrupted")

	w.submit("agent", "Work.", "--timeout", "6").Run().Exits(1)
	assert.Equal(w.t, w.lastJob().Reason, "deadline_timeout")
	w.model.Use(taking())
	w.submit("agent", "Again.").Run().OK()
}

func (w *world) wantSubAgentAwaited(c *cli) {
	const errand = "Run an errand."
	call := map[*cli]model.Call{
		opencode: {
			Name:      "task",
			Arguments: map[string]any{"description": "Errand", "prompt": errand, "subagent_type": "general"},
		},
		grok: {
			Name:      "spawn_subagent",
			Arguments: map[string]any{"description": "Errand", "prompt": errand, "background": true},
		},
		hermes: {Name: "delegate_task", Arguments: map[string]any{"goal": errand}},
	}[c]
	id, release := w.conversation("agent"), make(chan struct{})
	parent := working(func(job) work { return work{steps: []model.Reply{{Call: &call}}, forgetsDone: true} })
	w.model.Use(func(request model.Request) model.Reply {
		if readJob(request).id == "" {
			return model.Reply{Text: "Errand run.", Until: release}
		}
		return parent(request)
	})
	waiter := w.submit("agent", "Work.").Start()
	w.Until("the sub-agent works", func() bool {
		return slices.ContainsFunc(w.model.Exchanges(), func(e model.Exchange) bool { return e.Reply.Until == release })
	})
	waiter.Outlasts(5 * time.Second)
	assert.Equal(w.t, w.Session("agent").State, "working")

	close(release)
	waiter.Wait().OK()
	assert.Equal(w.t, w.lastJob().Reason, "turn_ended")
	assert.Equal(w.t, w.conversation("agent"), id)
}

// wantOutsideGuarded holds although the user's own settings allow everything.
func (w *world) wantOutsideGuarded() {
	outside := w.Home + "/file"
	w.model.Use(taking(writing(outside)))
	w.submit("agent", "Work.").Run().OK()
	assert.Assert(w.t, !w.Exists(outside))
}

func TestTrioReadOnlyReadsButCannotEdit(t *testing.T) {
	each(t, trio, func(t *testing.T, w *world, c *cli) {
		w.create(c, "rev", "reviewer", "--no-onboard")
		w.model.Use(
			taking(model.Reply{Read: w.Path("README.md")}, writing(w.Path("written.txt")),
				model.Reply{Shell: "touch touched"}),
		)
		w.submit("rev", "Review.").Run().OK().Says("# A project")
		assert.Equal(t, w.Git("status", "--porcelain"), "")

		const words = "429 Rate limit exceeded. Allow once. esc interrupt. Type your answer here"
		w.model.Use(working(func(job) work { return work{report: words} }))
		w.submit("rev", "Review.").Run().OK().Says(words)
		w.submit("rev", "Review with those words on the screen.").Run().OK()
		w.wantNoPrompts()
	})
}
