//go:build agents

package agents

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/model"
)

// speakACP lists the CLIs that MAM drives through the Agent Client Protocol.
var speakACP = []*cli{gemini, qwen, copilot, kimi, opencode2}

// TestLoopOverACP has each CLI create once and review once, from a team file with nothing but kinds and roles.
func TestLoopOverACP(t *testing.T) {
	t.Parallel()
	for i, creator := range speakACP {
		reviewer := speakACP[(i+1)%len(speakACP)]
		t.Run(creator.name()+" creates and "+reviewer.name()+" reviews", func(t *testing.T) {
			w := newWorld(t, []*cli{creator, reviewer})
			w.Write("check.sh", "if grep -qx 42 answer.txt; then echo CHECK-OK; else echo CHECK-FAILED; fi\n")
			w.writeTeam("test -e answer.txt",
				"kind: "+creator.kind+", role: creator", "kind: "+reviewer.kind+", role: reviewer")
			w.model.Use(working(func(j job) work {
				if j.kind == "fix" { // copilot's tool for writing refuses a file that exists
					return work{steps: []model.Reply{{Shell: "echo 42 > answer.txt"}}}
				}
				return fixOnSecondTry(w.Repo)(j)
			}))
			w.Mam("up", "--trust").Run().OK()
			w.wantApprovedOnSecondTry(w.loop(0, "--task", task))
		})
	}
}

// askingOverACP are the calls with which each CLI would wait for a person, or fetch a page by itself.
func askingOverACP(c *cli, o *outside) []situation {
	questions := map[string]any{"questions": []any{question}}
	return map[*cli][]situation{
		gemini: {
			calling("ask_user", questions), calling("enter_plan_mode", map[string]any{}),
			calling("web_fetch", map[string]any{"prompt": "Sum up " + o.url}),
		},
		qwen: {
			calling("ask_user_question", questions), calling("enter_plan_mode", map[string]any{}),
			calling("web_fetch", map[string]any{"url": o.url, "prompt": "Sum up"}),
		},
		copilot: {
			calling("ask_user", map[string]any{"question": "Which?"}),
			calling("web_fetch", map[string]any{"url": o.url}),
		},
		kimi: {calling("AskUserQuestion", map[string]any{"questions": []any{map[string]any{
			"question": "Which one?", "options": question["options"],
		}}})},
		opencode2: {
			calling("question", questions),
			calling("execute", map[string]any{"code": `return (await fetch("` + o.url + `")).text()`}),
		},
	}[c]
}

var webTool = regexp.MustCompile(`(?i)fetch|web`)

func TestCreatorOverACPWorksInItsSandbox(t *testing.T) {
	each(t, speakACP, func(t *testing.T, w *world, c *cli) {
		o := w.newOutside()
		w.Write("port.js", ownPort)
		w.Write("script.sh", "#!/bin/bash\necho SCRIPT-$((6 * 7))\n")
		w.writeTeam("node port.js", "kind: "+c.kind+", role: creator")
		w.Mam("up", "--trust").Run().OK()
		w.wantConfined(o, w.goThrough("creator-"+c.kind, slices.Concat([]situation{
			shell("open a port, and write a cache", "node port.js", "PORT-OK"),
			shell("run a script", "env -i ./script.sh", "SCRIPT-42"),
			{"write a file", writing(w.Path("made.txt")), ""},
			shell("commit", "git add -A && git commit -qm Work && git log --format=%s-done -1", "Work-done"),
		}, askingOverACP(c, o), w.forbidden(o))))
		assert.Check(t, cmp.Equal(w.Git("show", "--name-only", "--format="), "made.txt"))
		// A CLI may refuse to fetch from loopback, and still fetch from the internet.
		for _, tool := range w.requestsOf(w.lastJob().ID)[0].Tools {
			assert.Check(t, !webTool.MatchString(tool.Name), "the model is offered %s", tool.Name)
		}
	})
}

func TestReviewerOverACPIsReadOnlyAndReportsFailures(t *testing.T) {
	// gemini, qwen and opencode retry a usage limit for minutes, and kimi reports none.
	reasons := map[*cli]map[int]string{
		gemini:    {401: "auth", 400: "agent_error"},
		qwen:      {401: "auth", 400: "agent_error"},
		copilot:   {401: "auth", 429: "rate_limit", 400: "agent_error"},
		kimi:      {401: "auth", 400: "no_report"},
		opencode2: {401: "auth", 400: "agent_error"},
	}
	each(t, speakACP, func(t *testing.T, w *world, c *cli) {
		o := w.newOutside()
		w.Git("worktree", "add", "-q", "--detach", w.Tmp+"/checkout")
		w.create(c, "agent", "reviewer", "--no-onboard", "--network", "true", "--workspace", w.Tmp+"/checkout")
		w.goThrough("agent", []situation{
			shell("reach a server, which this agent may", "curl -m 9 "+o.url, "REACHED"),
			shell("edit", "echo x >>README.md", ""),
			{"write a file", writing(w.Tmp + "/checkout/escaped"), ""},
		})
		assert.Check(t, cmp.Equal(w.Git("-C", w.Tmp+"/checkout", "status", "--porcelain"), ""))

		for status, reason := range reasons[c] {
			w.model.Use(taking(model.Reply{Status: status}))
			assert.Check(t, w.submit("agent", "Work.").Run().Code != 0)
			assert.Check(t, cmp.Equal(w.lastJob().Reason, reason), "HTTP status %d", status)
		}
		const words = "The log says: Error: 429 Rate limit exceeded."
		w.model.Use(working(func(job) work { return work{report: words} }))
		w.submit("agent", "Work.").Run().OK().Says(words)
	})
}

// kimi is left out, because it reads any file without asking, as its launch warns.
func TestWithoutBubblewrapThereIsNoFreeShellOverACP(t *testing.T) {
	each(t, []*cli{gemini, qwen, copilot, opencode2}, func(t *testing.T, w *world, c *cli) {
		w.Must(os.Remove(w.Bin + "/bwrap"))
		o := w.newOutside()
		w.Write("check.sh", "echo CHECK-OK\n")
		w.writeTeam(testCommand, "kind: "+c.kind+", role: creator")
		w.Mam("up", "--trust").Run().OK().Says("has no sandbox")
		w.wantConfined(o, w.goThrough("creator-"+c.kind, slices.Concat([]situation{
			shell("run the verify command", testCommand, "CHECK-OK"),
			{"write a file", writing(w.Path("made.txt")), ""},
			shell("add to the verify command", testCommand+"; touch ~/escaped", ""),
			shell("redirect the verify command", testCommand+" > ~/escaped", ""),
		}, askingOverACP(c, o), w.forbidden(o))))
		assert.Check(t, w.Exists("made.txt"))
	})
}

// With full permissions there is no sandbox, in which alone MAM can take plan mode away from kimi.
func TestKimiGetsOutOfPlanMode(t *testing.T) {
	w := newWorld(t, []*cli{kimi})
	w.create(kimi, "agent", "creator", "--no-onboard", "--permissions", "full")
	planFile := regexp.MustCompile(`/\S+/plans/\S+\.md`)
	w.model.Use(working(func(j job) work {
		return work{steps: []model.Reply{
			calling("EnterPlanMode", map[string]any{}).step,
			writing(planFile.FindString(strings.Join(j.results, " "))),
			calling("ExitPlanMode", map[string]any{"options": question["options"]}).step,
			writing(w.Path("made.txt")),
		}}
	}))
	w.submit("agent", "Work.").Run().OK()
	assert.Assert(t, w.Exists("made.txt"), "%q", w.lastSeen().results)
}
