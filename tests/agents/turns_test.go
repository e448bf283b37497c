//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

func (w *world) lastJob() rig.Job {
	jobs := w.Jobs()
	return jobs[len(jobs)-1]
}

// stall is a reply that never comes.
var stall = model.Reply{Until: make(chan struct{})}

func (w *world) awaitStall() {
	w.t.Helper()
	w.Until("the model stalls", func() bool {
		return slices.ContainsFunc(w.model.Exchanges(),
			func(e model.Exchange) bool { return e.Reply.Until == stall.Until })
	})
}

func (w *world) awaitReply(text string) {
	w.t.Helper()
	w.Until("the model says "+text, func() bool {
		return slices.ContainsFunc(w.model.Exchanges(), func(e model.Exchange) bool { return e.Reply.Text == text })
	})
}

func TestTrustDialogIsLeftToAPerson(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.Mam("create", "--agent", c.kind, "--session", "agent", "--role", "creator").Run().Exits(7).
			Says("trust this folder")
		waiting := w.submit("agent", "Work.").With("MAM_BLOCKED_WAIT_S=2")
		waiting.Run().Exits(7).Says("trust this folder")

		session := w.Session("agent")
		assert.Equal(t, session.State, "blocked")
		assert.Assert(t, strings.Contains(w.Mux.Screen(w.World, session.Pane.ID), "Trust this folder?"))
		assert.Equal(t, len(w.model.Exchanges()), 0)
	})
}

func TestEscapeInterruptsTheJob(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator", "--no-onboard")
		// With no answer at all, claude fires no hook, writes no record and puts the line back in its input box.
		w.model.Use(func(model.Request) model.Reply { return stall })
		waiter := w.submit("agent", "Work.").Start()
		w.awaitStall()
		assert.Equal(t, w.Session("agent").State, "working")

		w.Mux.Type(w.World, w.Session("agent").Pane.ID, "\x1b")
		waiter.Wait().Exits(1)
		assert.Equal(t, w.lastJob().Reason, "interrupted")

		w.model.Use(taking())
		w.submit("agent", "Again.").Run().OK()
	})
}

func TestTimeoutInterruptsTheAgent(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator")
		w.model.Use(func(model.Request) model.Reply { return stall })
		w.submit("agent", "Work.", "--timeout", "5").Run().Exits(1)
		assert.Equal(t, w.lastJob().Reason, "deadline_timeout")

		w.model.Use(taking())
		w.submit("agent", "Again.").Run().OK()
	})
}

func TestFailuresComeFromTheCLIAndNotFromWords(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "reviewer", "--no-onboard")
		for status, want := range map[int]struct {
			reason string
			code   int
		}{401: {"auth", 7}, 429: {"rate_limit", 7}, 400: {"agent_error", 1}} {
			w.model.Use(taking(model.Reply{Status: status}))
			w.submit("agent", "Work.").Run().Exits(want.code)
			assert.Equal(t, w.lastJob().Reason, want.reason)
		}
		const words = "API Error: 429 Rate limit exceeded. Do you want to proceed? Trust this folder? esc to cancel"
		w.model.Use(working(func(job) work { return work{report: words} }))
		w.submit("agent", "Work.").Run().OK().Says(words)
		w.submit("agent", "Work with those words on the screen.").Run().OK()
	})
}

func TestBackgroundWorkHoldsTheJobOpen(t *testing.T) {
	const command = "sh slow.sh"
	inBackground := map[*cli]model.Call{
		claude: {Name: "Bash", Arguments: map[string]any{"command": command, "run_in_background": true}},
		codex:  {Name: "exec_command", Arguments: map[string]any{"cmd": command, "yield_time_ms": 250}},
	}
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.Write("slow.sh", "until [ -e go ]; do sleep 0.1; done; echo late > late.txt\n")
		w.create(c, "agent", "creator", "--no-onboard", "--allow", command)
		call := inBackground[c]
		w.model.Use(working(func(job) work { return work{steps: []model.Reply{{Call: &call}}, forgetsDone: true} }))
		waiter := w.submit("agent", "Work.").Start()
		w.awaitReply("Finished.")
		waiter.Outlasts(4 * time.Second)
		assert.Equal(t, w.Session("agent").State, "working")

		w.Write("go", "")
		waiter.Wait().OK()
		assert.Equal(t, w.Read("late.txt"), "late\n")
	})
}

func TestSubAgentIsWaitedForAndCounted(t *testing.T) {
	const errand = "Run an errand."
	spawn := map[*cli]model.Call{
		claude: {
			Name:      "Agent",
			Arguments: map[string]any{"description": "Errand", "prompt": errand, "run_in_background": true},
		},
		codex: {Name: "multi_agent_v1.spawn_agent", Arguments: map[string]any{"message": errand}},
	}
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator", "--no-onboard")
		call, release := spawn[c], make(chan struct{})
		parent := working(func(job) work { return work{steps: []model.Reply{{Call: &call}}, forgetsDone: true} })
		w.model.Use(func(request model.Request) model.Reply {
			if readJob(request).id == "" {
				return model.Reply{Text: "Errand run.", Until: release}
			}
			return parent(request)
		})
		waiter := w.submit("agent", "Work.", "--json").Start() // which counts the tokens as soon as it can
		w.awaitReply("Finished.")
		waiter.Outlasts(3 * time.Second)
		id := w.conversation("agent")

		close(release)
		waiter.Wait().OK()
		assert.Equal(t, w.tokensOf(w.lastJob()), w.model.Tokens())
		assert.Equal(t, w.conversation("agent"), id)

		w.purge("agent").Run().OK()
		for path, content := range w.filesNaming(w.Home, ".jsonl") {
			assert.Assert(t, !strings.Contains(content, errand), "%s is left", path)
		}
	})
}

func TestHalfTypedSentenceIsNeverMerged(t *testing.T) {
	each(t, pair, func(t *testing.T, w *world, c *cli) {
		w.create(c, "agent", "creator", "--no-onboard")
		pane := w.Session("agent").Pane.ID
		// In shell mode the box looks empty, and would run the line.
		for typed, shown := range map[string]string{"xyzzy": "xyzzy", "!": "hell mode"} {
			w.Mux.Type(w.World, pane, typed)
			w.Until("it shows", func() bool { return strings.Contains(w.Mux.Screen(w.World, pane), shown) })
			before := len(w.model.Exchanges())
			waiter := w.submit("agent", "Work.").Start()
			waiter.Prints("input box")
			assert.Assert(t,
				!slices.ContainsFunc(w.model.Exchanges()[before:], func(e model.Exchange) bool { return !e.Side }))

			for range typed {
				w.Mux.Type(w.World, pane, "\x7f")
			}
			waiter.Wait().OK()
			assert.Assert(t, !w.requestsOf(w.lastJob().ID)[0].Mentions("xyzzy"))
		}
	})
}

func TestUsersStopHookMaySendClaudeBackToWork(t *testing.T) {
	w := newWorld(t, []*cli{claude})
	w.Write(w.Dir+"/hook.sh",
		"#!/bin/sh\ngrep -q '\"stop_hook_active\":true' && exit 0\nsleep 1; echo 'Check again.' >&2; exit 2\n")
	w.create(claude, "agent", "reviewer", "--no-onboard", "--", "--settings",
		`{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"`+w.Dir+`/hook.sh"}]}]}}`)
	w.model.Use(func(request model.Request) model.Reply {
		if request.Mentions("Check again.") || strings.Contains(request.System, "Check again.") {
			return model.Reply{Text: "Second thoughts."}
		}
		return model.Reply{Text: "First thoughts."}
	})
	w.submit("agent", "Think.").Run().OK().Says("Second thoughts.")
}
