package tests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// signalling is a scripted agent that gives Claude Code's signals, and writes its reports as files.
func signalling(name string, s rig.Script) rig.Spec {
	return rig.Spec{Name: name, Kind: "claude", Role: "creator", Script: s}
}

// signallingWorld is a world with one such agent, whose every turn is the snippet.
func signallingWorld(t *testing.T, snippet string) (*rig.World, *rig.Agent) {
	t.Helper()
	w := rig.New(t)
	return w, w.Create(signalling("worker", rig.Script{Jobs: rig.Jobs{"*": snippet}}))
}

// gotEachLineOnce wants the agent to have received the line of each of its jobs, and nothing else.
func gotEachLineOnce(t *testing.T, w *rig.World, a *rig.Agent) {
	t.Helper()
	var want []string
	for _, job := range a.Jobs() {
		want = append(want, fmt.Sprintf("MAM job %s: read %s and follow it.", job.ID, w.JobFile(job.ID, "brief.md")))
	}
	assert.DeepEqual(t, a.Lines(), want)
}

func TestLongAwkwardAgentGetsItsLineOnce(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]rig.Script{
		"drops Enter after a paste":          {DropEnter: 800 * time.Millisecond},
		"draws nothing for 10 s":             {Frozen: 10 * time.Second, Jobs: rig.Jobs{"*": "sleep 10; default"}},
		"looks idle for 8 s after the line":  {Hesitant: 8 * time.Second},
		"shows a dim suggestion":             {Suggestion: `Try "fix the tests"`},
		"discards input for 5 s":             {Deaf: 5 * time.Second},
		"discards input but says it is idle": {Deaf: 5 * time.Second, ClaimsReady: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.EachMux(t, func(t *testing.T, w *rig.World) {
				a := w.Create(signalling("worker", s))
				a.Submit("Work.").Run().OK().Says("Finished task 1.")
				gotEachLineOnce(t, w, a)
				a.Shows("❯")
				if s.DropEnter > 0 {
					assert.Assert(t, len(a.Log(script.Discarded)) > 0, "the agent dropped no Enter")
				}
			})
		})
	}
}

func TestLongFourAgentsAtOnceSeeOnlyTheirOwnLines(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		var team []*rig.Agent
		for i, kind := range []string{"custom", "custom", "custom", "claude"} {
			team = append(team,
				w.Create(rig.Spec{Name: fmt.Sprint("rev-", i), Kind: kind, Jobs: rig.Jobs{"*": `say "$JOB"; default`}}))
		}
		for range 20 {
			var round []*rig.Process
			for _, a := range team {
				round = append(round, a.Submit("Review.").Start())
			}
			for _, submit := range round {
				submit.Wait().OK()
			}
		}
		for _, a := range team {
			assert.Assert(t, cmp.Len(a.Jobs(), 20))
			gotEachLineOnce(t, w, a)
		}
	})
}

func TestLineIsNeverMergedWithAPersonsText(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := w.Create(signalling("worker", rig.Script{}))
		a.Type("what about the")
		a.Shows("what about the")
		a.Submit("Work.").With("MAM_BLOCKED_WAIT_S=1").Run().Exits(7).Says("input box")
		submit := a.Submit("Work.").Start()
		submit.Prints("input box")
		a.Type(" rest\r")
		submit.Wait().OK()
		assert.Assert(t, cmp.Len(a.Lines(), 2))
		assert.Equal(t, a.Lines()[0], "what about the rest")
		assert.Equal(t, a.Log(script.Line)[1].Job, a.Job(2).ID)
	})
}

func TestNothingIsTypedWhereTheAgentHasExited(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]string{"dead pane": "", "shell": "; exec sh -i"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.EachMux(t, func(t *testing.T, w *rig.World) {
				a := w.Create(rig.Spec{Name: "worker", Flags: []string{"--command", "scripted-agent" + then}})
				pane := a.Status().Pane.ID
				a.Type("/exit\r")
				a.Becomes("dead")
				a.Submit("Work.").Run().Exits(1).Says("worker", "mam resume")
				assert.Assert(t, !strings.Contains(w.Mux.Screen(w, pane), "MAM job"))
				assert.Assert(t, cmp.Len(w.Jobs(), 0))
			})
		})
	}
}

// finishAsTheBriefSays runs the brief's own command line, which for an agent with signals is the one that fails a job.
const finishAsTheBriefSays = `report ok
	sh -c "$(grep -E ' job (done|fail) ' "$BRIEF" | sed 's/ job fail / job done /')"`

func TestPromptReachesOnlyTheBrief(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, finishAsTheBriefSays)
	for i, prompt := range []string{
		"/exit", "!touch pwned", "exit", "$(touch pwned) \x1b[201~\\", strings.Repeat("한글 line\n", 5000),
	} {
		a.Submit(prompt).Run().OK()
		job := a.Job(i + 1)
		assert.Equal(t, job.Ending(), "completed done", "the brief's own command must finish the job")
		assert.Assert(t, strings.Contains(w.Read(w.JobFile(job.ID, "brief.md")), prompt))
	}
	gotEachLineOnce(t, w, a)
	assert.Assert(t, !w.Exists("pwned"))
}

func TestJobsOfOneAgentWaitTheirTurn(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"custom", "claude"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			a := w.Create(
				rig.Spec{Name: "worker", Kind: kind, Role: "creator", Jobs: rig.Jobs{"task#1": "await go; default"}},
			)
			var submits []*rig.Process
			for i := range 3 {
				submits = append(submits, a.Submit("Work.").Start())
				a.Job(i + 1)
			}
			a.Logs(1, script.Line)
			submits[1].Outlasts(time.Second)
			assert.Assert(t, cmp.Len(a.Lines(), 1))
			assert.Equal(t, a.Job(2).Status, "pending")
			w.Signal("go")
			for i, submit := range submits {
				submit.Wait().OK().Says(fmt.Sprintf("Finished task %d.", i+1))
			}
			gotEachLineOnce(t, w, a)
		})
	}
}

func TestJobWaitsForAPersonsTurn(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "default")
	a.SetJobs(rig.Jobs{script.Chat: "await go"})
	a.Type("a question\r")
	a.Becomes("working")
	a.Submit("Work.", "--detach").Run().Exits(6).Says("worker")
	submit := a.Submit("Work.").Start()
	submit.Outlasts(time.Second)
	assert.Assert(t, cmp.Len(a.Lines(), 1))
	w.Signal("go")
	submit.Wait().OK()
}

func TestLineOfAKilledSubmitterIsStillSent(t *testing.T) {
	t.Parallel()
	for _, planted := range []bool{false, true} {
		t.Run(fmt.Sprint("a stranger's report: ", planted), func(t *testing.T) {
			t.Parallel()
			w := rig.New(t, rig.On(rig.Tmux{}))
			a := w.Create(rig.Spec{Name: "worker", Kind: "custom"})
			w.Intercept("tmux", `[ -z "$FATAL" ] || { kill -KILL $PPID; exit; }`, "")
			a.Submit("Work.").With("FATAL=1").Run().Exits(-1)
			job := a.Job(1)
			assert.Equal(t, job.Status, "running")
			if planted {
				w.Write(w.JobFile(job.ID, "report.md"), "Not the worker's.\n")
				w.Mam("job", "done", job.ID).With("MAM_SESSION=stranger").Run().Exits(1)
			}
			w.WaitJob(job.ID).Run().OK().Says("Finished task 1.")
			gotEachLineOnce(t, w, a)
		})
	}
}
