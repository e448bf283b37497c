package runs

import (
	"encoding/json"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestQuestionStopsTheRunUntilItIsAnswered(t *testing.T) {
	w := newTeam(t, rig.Jobs{"implement#1": "answer '[QUESTION]' 'Tabs or spaces?'"}, nil)
	w.ends(w.loop("--json").Run().Says("Tabs or spaces?", "--note"), 7, "needs_person")
	w.resume().Run().Exits(7).Says("Tabs or spaces?")
	w.kinds(w.maker, "implement")
	w.resume("--note", "Tabs, please.").Run().OK()
	for _, brief := range []string{w.file(w.maker, 2, "brief.md"), w.file(w.rev, 1, "brief.md")} {
		assert.Assert(t, strings.Contains(brief, "Tabs or spaces?") && strings.Contains(brief, "Tabs, please."), brief)
	}
}

func TestPlanWaitsForApproval(t *testing.T) {
	w := newTeam(t, nil, nil)
	planner := w.Create(rig.Spec{Name: "planner", Role: "planner", Jobs: rig.Jobs{"plan": "answer 'First the tests.'"}})
	w.ends(w.loop("--approve-plan", "--plan-talk", "0", "--json").Run().Says("First the tests.", "--resume"), 3,
		"needs_person")
	w.kinds(w.maker, "")
	printed := w.ends(w.resume("--json").Run(), 0, "approved")
	w.kinds(planner, "plan")
	assert.Assert(t, cmp.Contains(w.file(w.maker, 1, "brief.md"), "First the tests."))
	assert.Equal(t, w.Read(printed.Reports+"/plan.md"), "First the tests.\n")
}

func TestDetachWaitNoteAndStop(t *testing.T) {
	w := newTeam(t, rig.Jobs{"implement": "signal began; await go; default"}, rig.Jobs{"review#1": "signal reviewing"})
	w.Mam("loop", "wait").Run().Exits(1).Says("no run")
	w.Mam("loop", "note", "Too early.").Run().Exits(1).Says("no loop is running")
	w.loop("--detach", "--reviewer", "nobody").Run().Exits(6).Says("nobody")
	w.loop("--detach").Run().OK().Says("not approved yet")
	w.loop().Run().Exits(6).Says("a loop is running")
	w.Await("began")
	w.Mam("loop", "wait", "--timeout", "0.1").Run().Exits(124).Says("implement")
	w.Mam("loop", "note", "Mind the locale.").Run().OK()
	w.Signal("go")
	w.Await("reviewing")
	assert.Assert(t, cmp.Contains(w.file(w.rev, 1, "brief.md"), "Mind the locale."))

	w.Mam("loop", "stop").Run().OK()
	w.ends(w.Mam("loop", "wait", "--json").Run(), 143, "interrupted")
	w.resume("--detach").Run().OK()
	w.ends(w.Mam("loop", "wait", "--json").Run(), 0, "approved")

	w.Write("later.txt", "Nobody has seen this.\n")
	w.ends(w.Mam("loop", "wait", "--json").Run(), 1, "tree_changed")
}

func TestNotifyHearsOfAPromptAndOfTheEnd(t *testing.T) {
	w := newTeam(t, nil, nil)
	asker := w.Create(rig.Spec{Name: "asker", Kind: "claude", Jobs: rig.Jobs{"review": "ask 'make test'; pass"}})
	events := w.Dir + "/events"
	w.Setenv("MAM_NOTIFY", "cat >>"+events+"; false")
	run := w.loop().Start()
	w.Until("the prompt is announced", func() bool {
		return w.Exists(events) && strings.HasSuffix(w.Read(events), "\n")
	})
	w.Mam("loop", "wait", "--timeout", "0").Run().Exits(124).Says("asker needs a person")
	asker.Type("\r")
	run.Wait().OK().Says("MAM_NOTIFY failed")
	var heard []string
	for line := range strings.Lines(w.Read(events)) {
		var event struct{ Event, Agent, Outcome string }
		assert.NilError(t, json.Unmarshal([]byte(line), &event))
		heard = append(heard, event.Event+" "+event.Agent+event.Outcome)
	}
	assert.DeepEqual(t, heard, []string{"needs_person asker", "run_ended approved"})
}

func TestWaitLimitOutlastsAUsageLimit(t *testing.T) {
	w := newTeam(t, nil, nil)
	limited := w.Create(rig.Spec{
		Name: "limited", Kind: "claude", Jobs: rig.Jobs{"review#1": "stop_failure rate_limit"},
	})
	assert.Equal(t, w.ends(w.loop("--wait-limit", "200ms", "--json").Run().Says("usage limit"), 0, "approved").Rounds,
		1)
	w.kinds(w.rev, "review")

	limited.SetJobs(rig.Jobs{"review": "stop_failure rate_limit"})
	w.ends(w.loop("--wait-limit", "200ms", "--json").Run(), 7, "needs_person")
	w.kinds(limited, "review review review review")
}
