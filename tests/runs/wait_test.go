package runs

import (
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestRefusedRunKeepsTheLastResult(t *testing.T) {
	w := newTeam(t, nil, nil)
	w.loop().Run().OK()
	before := w.Fingerprint()
	w.loop("--reviewer", "nobody").Run().Exits(6)
	w.resume().Run().Exits(1)
	for _, goLoop := range []string{"1", "0"} {
		w.Wrapper("run_loop.sh", "--task", "Work.", "--reviewer", "nobody").With("MAM_LOOP_PY=" + goLoop).Run().Exits(6)
	}
	assert.DeepEqual(t, w.Fingerprint(), before)
	w.Mam("loop", "wait").Run().OK()
}

// No agent changes the tree here, so the earlier approval still fits it.
func TestEarlierApprovalDoesNotPassForALaterRun(t *testing.T) {
	t.Parallel()
	killedAtItsStart := func(w team) {
		w.Write(w.Dir+"/slow/git", "#!/bin/sh\n: >\"$SCRIPTED_AGENT_DIR/began.gate\"\nexec sleep 100\n")
		run := w.loop().With("PATH=" + w.Dir + "/slow:" + w.Bin).Start()
		w.Await("began")
		run.Signal(syscall.SIGKILL)
		run.Wait()
	}
	for name, later := range map[string]func(w team){
		"killed at its start": killedAtItsStart,
		"killed, and then one refused": func(w team) {
			killedAtItsStart(w)
			w.loop("--reviewer", "nobody").Run().Exits(6)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTeam(t, rig.Jobs{"implement#2": "answer No."}, nil)
			w.loop().Run().OK()
			later(w)
			w.Mam("loop", "wait").Run().Exits(1).Says("no run has left a result")
		})
	}
}

func TestSideRunDoesNotPassForARejectedLoop(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "reject"})
	w.loop("--max-loop", "1").Run().Exits(1)
	w.maker.Submit("Think.", "--type", "discuss", "--reviewer-session", "rev").Run().OK()
	w.Mam("loop", "wait").Run().Exits(1).Says("was no loop")
	w.Mam("review").Run().OK()
	w.Mam("loop", "wait").Run().Exits(1).Says("was no loop")
}
