package tests

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// submitTo is the snippet with which an agent hands work to another.
func submitTo(name string) string {
	return `"$MAM_BIN" job submit --prompt Help. --agent-session ` + name
}

// relayTo is a turn that reports whatever came of such a job.
func relayTo(name string) rig.Jobs { return rig.Jobs{"*": submitTo(name) + ` >"$REPORT" 2>&1; finish`} }

func TestJobFromAPaneIsAChild(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	helper := w.Create(rig.Spec{Name: "helper", Jobs: rig.Jobs{"*": "answer 'From below.'"}})
	boss := w.Create(rig.Spec{Name: "boss", Jobs: relayTo("helper")})
	boss.Submit("Work.").Run().OK().Says("From below.")
	assert.Equal(t, helper.Job(1).Parent, boss.Job(1).ID)
	assert.Equal(t, boss.Job(1).Parent, "")
}

func TestChildEndsWithItsParent(t *testing.T) {
	t.Parallel()
	for want, end := range map[string]func(w *rig.World, parent string){
		"cancelled cancelled": func(w *rig.World, parent string) { w.Mam("job", "cancel", parent).Run().OK() },
		"error agent_failed": func(w *rig.World, parent string) {
			w.Mam("job", "fail", parent, "no").Run().OK()
		},
		"cancelled parent_completed": func(w *rig.World, parent string) { w.Mam("job", "done", parent).Run().OK() },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w, helper := signallingWorld(t, "signal began; hang")
			boss := w.Create(rig.Spec{Name: "boss", Jobs: rig.Jobs{"*": "report ok; " + submitTo("worker")}})
			parent := boss.Detach()
			w.Await("began")
			end(w, parent)
			assert.Equal(t, helper.Job(1).Ending(), want)
			helper.Logs(1, script.Interrupted)
		})
	}
}

func TestGrandchildTakesTheTimeout(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var team []*rig.Agent
	for _, name := range []string{"top", "middle", "bottom"} {
		team = append(team, w.Create(rig.Spec{Name: name, Jobs: rig.Jobs{"*": "true"}}))
	}
	top := team[0].Detach("--timeout", "600")
	middle := team[1].Detach("--parent", top)
	bottom := team[2].Detach("--parent", middle)
	waiting := w.WaitJob(bottom).Start()
	w.UseUpTimeout(top)
	waiting.Wait().Exits(1).Says("deadline_timeout")
	for _, id := range []string{top, middle, bottom} {
		assert.Equal(t, w.Job(id).Ending(), "error deadline_timeout")
	}
}

func TestCircleIsRefused(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	first := w.Create(rig.Spec{Name: "a", Jobs: relayTo("a")})
	first.Submit("Work.").Run().OK().Says("circle")
	first.SetJobs(relayTo("b"))
	w.Create(rig.Spec{Name: "b", Jobs: relayTo("c")})
	w.Create(rig.Spec{Name: "c", Jobs: relayTo("a")})
	first.Submit("Work.").Run().OK().Says("circle")
	assert.Assert(t, cmp.Len(first.Jobs(), 2))
}

func TestTwoHalvesOfACircleAtOnce(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var submits []*rig.Process
	for name, other := range map[string]string{"a": "b", "b": "a"} {
		a := w.Create(
			rig.Spec{
				Name: name,
				Jobs: rig.Jobs{"task#1": "signal " + name + "; await " + other + "; " + relayTo(other)["*"]},
			},
		)
		submits = append(submits, a.Submit("Work.").Start())
	}
	reports := submits[0].Wait().OK().Stdout + submits[1].Wait().OK().Stdout
	assert.Assert(t, cmp.Contains(reports, "circle"))
	assert.Assert(t, cmp.Contains(reports, "Finished task 2."))
}

func TestTreeIsEightDeep(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var chain []*rig.Agent
	for i := range 9 {
		chain = append(chain,
			w.Create(rig.Spec{Name: fmt.Sprint("level-", i), Jobs: relayTo(fmt.Sprint("level-", i+1))}))
	}
	chain[0].Submit("Work.").Run().OK().Says("at most 8 deep")
	assert.Assert(t, cmp.Len(w.Jobs(), 8))
}
