package tests

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestTimeoutInterruptsTheAgent(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := w.Create(signalling("worker", rig.Script{PutsBack: true, Jobs: rig.Jobs{"task#1": "report draft; hang"}}))
		a.Submit("Work.", "--timeout", "4").Run().Exits(1).Says("deadline_timeout")
		assert.Equal(t, a.Job(1).Ending(), "error deadline_timeout")
		a.Logs(1, script.Interrupted)
		// The line that the agent put back in its input box must not be in a person's way.
		a.Type("hello\r")
		a.Logs(2, script.Line)
		assert.Equal(t, a.Lines()[1], "hello")
		a.Submit("Work.").Run().OK()
	})
}

func TestTimeoutHoldsWithNobodyWatching(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(rig.Spec{Name: "worker", Jobs: rig.Jobs{"*": "await go; default"}})
	id := a.Detach("--timeout", "3")
	w.Until("the job is overdue", func() bool { return w.JobStatus(id).Status == "error" })
	assert.Equal(t, w.Job(id).Status, "running", "status must not write")
	w.Signal("go")
	a.Logs(1, script.TurnEnded)
	assert.Assert(t, cmp.Contains(a.Output(), "already ended"))
	assert.Equal(t, w.Job(id).Ending(), "error deadline_timeout")
}

func TestIdleTimeout(t *testing.T) {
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
