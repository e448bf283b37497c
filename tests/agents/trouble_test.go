//go:build agents

package agents

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/model"
)

var (
	overloaded   = model.Reply{Status: 529}
	serverError  = model.Reply{Status: 500}
	brokenStream = model.Reply{Broken: true, Text: "This answer never arrives whole."}
	contextFull  = model.Reply{Status: 400, Failure: model.ContextFull}
)

// failingOnce is a model that gives the failure in place of its first answer.
func failingOnce(failure model.Reply, then model.Script) model.Script {
	var failed atomic.Bool
	return func(request model.Request) model.Reply {
		if !failed.Swap(true) {
			return failure
		}
		return then(request)
	}
}

// TestReviewerOutlivesTroubleAndKeepsItsReport takes one agent through much, since a CLI is slow to start.
func TestReviewerOutlivesTroubleAndKeepsItsReport(t *testing.T) {
	each(t, []*cli{claude, codex, opencode, grok, hermes, agy}, func(t *testing.T, w *world, c *cli) {
		w.create(c, "rev", "reviewer", "--no-onboard")
		// The CLI tries again by itself, or else the job ends with the reason for which a run sends it again.
		for _, failure := range []model.Reply{overloaded, serverError, brokenStream, contextFull} {
			w.model.Use(failingOnce(failure, taking()))
			if result := w.submit("rev", "Review.").Run(); result.Code != 0 {
				assert.Equal(t, w.lastJob().Reason, "agent_error", "%+v: %s", failure, result)
			}
		}

		const review = "The parser drops the last line.\nSee parse.go.\n\n[VERDICT: NOT PASS]"
		w.model.Use(working(func(job) work {
			return work{steps: []model.Reply{{Text: review, Read: w.Path("README.md")}}, report: "That is all."}
		}))
		assert.Equal(t, strings.TrimSpace(w.submit("rev", "Review.").Run().OK().Stdout), review)

		// The review of the job before must not stand in for one that is missing.
		w.model.Use(working(func(job) work { return work{report: "Nothing."} }))
		assert.Equal(t, strings.TrimSpace(w.submit("rev", "Review.").Run().OK().Stdout), "Nothing.")

		if slices.Contains(pair, c) || c == opencode {
			long := strings.Repeat("This line of the review is one of very many like it.\n", 4400) + "[VERDICT: PASS]"
			w.model.Use(working(func(job) work { return work{report: long} }))
			assert.Assert(t, strings.TrimSpace(w.submit("rev", "Review.").Run().OK().Stdout) == long)
		}
	})
}

func TestServerLeftRunningHoldsUpNoLaterJob(t *testing.T) {
	const command = "sh server.sh"
	inBackground := map[*cli]model.Call{
		claude: {Name: "Bash", Arguments: map[string]any{"command": command, "run_in_background": true}},
		codex:  {Name: "exec_command", Arguments: map[string]any{"cmd": command, "yield_time_ms": 250}},
		hermes: {Name: "terminal", Arguments: map[string]any{"command": command, "background": true}},
		grok: {Name: "run_terminal_command", Arguments: map[string]any{
			"command": command, "description": "Serve", "background": true,
		}},
	}
	each(t, []*cli{claude, codex, grok, hermes}, func(t *testing.T, w *world, c *cli) {
		w.Write("server.sh", "while sleep 0.2; do date >>served; done\n")
		w.create(c, "agent", "creator", "--no-onboard")
		call := inBackground[c]
		w.model.Use(working(func(job) work { return work{steps: []model.Reply{{Call: &call}}} }))
		w.submit("agent", "Start the server.").Run().OK()
		done := w.requestsOf(w.lastJob().ID)
		assert.Assert(t, time.Since(done[len(done)-1].At) < 20*time.Second, "the job waited for the server")

		for _, forgetsDone := range []bool{false, true} {
			w.model.Use(working(func(job) work { return work{forgetsDone: forgetsDone} }))
			w.submit("agent", "Work.", "--timeout", "60").Run().OK()
		}
		w.Until("the server has started", func() bool { return w.Exists("served") })
		before := w.Read("served")
		w.Until("the server still runs", func() bool { return w.Read("served") != before })
	})
}

func TestUsersStopHookDoesNotReplaceTheReview(t *testing.T) {
	const hook = `#!/bin/sh
grep -q -i 'stop_*hook_*active": *true' && exit 0
echo 'Check again.' >&2
exit 2
`
	each(t, []*cli{claude, codex, grok}, func(t *testing.T, w *world, c *cli) {
		w.Write(w.Dir+"/hook.sh", hook)
		settings := `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"` + w.Dir + `/hook.sh"}]}]}}`
		if c != codex { // grok runs the hooks of Claude Code too.
			w.Write(w.Home+"/.claude/settings.json", settings)
			w.create(c, "rev", "reviewer", "--no-onboard")
		} else {
			w.Write(w.Home+"/.codex/hooks.json", settings)
			w.create(c, "rev", "reviewer", "--no-onboard", "--", "--dangerously-bypass-hook-trust")
		}
		const review, reply = "It reads well.\n\n[VERDICT: PASS]", "I checked again, and I don't see a need to."
		reviewing := working(func(job) work { return work{report: review} })
		w.model.Use(func(request model.Request) model.Reply {
			if request.Mentions("Check again.") || strings.Contains(request.System, "Check again.") {
				return model.Reply{Text: reply}
			}
			return reviewing(request)
		})
		assert.Check(t, cmp.Equal(strings.TrimSpace(w.submit("rev", "Review.").Run().OK().Stdout), review))
		w.awaitReply(reply)
	})
}

func TestPassingTroubleDoesNotEndARun(t *testing.T) {
	w := newProject(t)
	w.create(claude, "maker", "creator")
	w.create(codex, "rev", "reviewer")
	conversations := []string{w.conversation("maker"), w.conversation("rev")}
	usual := working(fixOnSecondTry(w.Repo))
	troubled := map[string]model.Script{
		"implement": failingOnce(overloaded, usual),
		"review":    failingOnce(contextFull, usual),
		"fix":       failingOnce(brokenStream, usual),
	}
	w.model.Use(func(request model.Request) model.Reply {
		if script, found := troubled[readJob(request).kind]; found {
			return script(request)
		}
		return usual(request)
	})
	w.wantApprovedOnSecondTry(w.loop(0, "--task", task))
	assert.DeepEqual(t, w.jobsOf("maker")[:2], []string{"implement agent_error", "implement turn_ended"})
	assert.DeepEqual(t, w.jobsOf("rev"), []string{"review agent_error", "review turn_ended", "review turn_ended"})
	assert.DeepEqual(t, []string{w.conversation("maker"), w.conversation("rev")}, conversations)

	// An unknown model cannot pass, so that job is not sent again.
	before := len(w.jobsOf("maker"))
	w.model.Use(taking(model.Reply{Status: 404, Failure: model.UnknownModel}))
	w.loop(1, "--task", "Go on.")
	assert.DeepEqual(t, w.jobsOf("maker")[before:], []string{"implement agent_error"})
}
