package tests

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestTimeoutInterruptsTheAgent(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		jobs := rig.Jobs{"task#1": "report draft; signal began; hang"}
		a := w.Create(signalling("worker", rig.Script{PutsBack: true, Jobs: jobs}))
		submit := a.Submit("Work.", "--timeout", "600").Start()
		w.Await("began")
		w.UseUpTimeout(a.Job(1).ID)
		submit.Wait().Exits(1).Says("deadline_timeout")
		assert.Equal(t, a.Job(1).Ending(), "error deadline_timeout")
		a.Logs(1, script.Interrupted)
		// The line that the agent put back in its input box must not be in a person's way.
		a.Type("hello\r")
		a.Logs(2, script.Line)
		assert.Equal(t, a.Lines()[1], "hello")
		a.Submit("Work.").Run().OK()
	})
}

func TestLongIdleTimeout(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(rig.Spec{Name: "worker", Jobs: rig.Jobs{"*": `
		while [ ! -e stop ]; do "$MAM_BIN" job progress "$JOB" busy; sleep 0.5; done`}})
	submit := a.Submit("Work.", "--idle-timeout", "4").Start()
	a.Logs(1, script.Line)
	submit.Outlasts(6 * time.Second)
	w.Write("stop", "")
	submit.Wait().Exits(1).Says("idle_timeout")
	assert.Equal(t, a.Job(1).Ending(), "error idle_timeout")
}
