package runs

import (
	"os"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestLongPassingTroubleCostsNoRound(t *testing.T) {
	w := newTeam(t, nil, nil)
	shaky := w.Create(rig.Spec{Name: "shaky", Kind: "claude", Jobs: rig.Jobs{"review#1": "stop_failure server_error"}})
	w.ends(w.loop("--max-loop", "1", "--json").Run().Says("trying again in 5s"), 0, "approved")
	w.kinds(w.rev, "review")
	w.briefHas(shaky, 2, "Go on from where you stopped.")
}

func TestVerifyIsAStepOfCI(t *testing.T) {
	w := newTeam(t, nil, nil)
	w.ends(w.loop("--verify", "no-such-tool check", "--json").Run().Says("could not be started", "no-such-tool"), 1,
		"failed")
	w.kinds(w.maker, "implement fix")
	w.briefHas(w.maker, 2, "failed before your change", "[QUESTION]")

	w.loop("--max-loop", "1", "--verify", "false\ntrue").Run().Exits(1)
	w.resume("--verify", "sleep 600", "--verify-timeout", "100ms").Run().Exits(1).Says("after 100ms")
	w.kinds(w.rev, "")

	other := w.Create(rig.Spec{Name: "other"})
	w.resume("--verify", "echo fine", "--all-reviewer").Run().OK()
	first, err := os.Stat(w.JobFile(w.rev.Job(1).ID, "verify.log"))
	w.Must(err)
	second, err := os.Stat(w.JobFile(other.Job(1).ID, "verify.log"))
	w.Must(err)
	assert.Check(t, os.SameFile(first, second) && first.Mode().Perm()&0o222 == 0, "the log is kept once, read-only")
}

func TestStopEndsALoopThatWasSuspended(t *testing.T) {
	w := newTeam(t, rig.Jobs{"implement": "signal began"}, nil)
	run := w.loop().Start()
	w.Await("began")
	run.Signal(syscall.SIGSTOP)
	w.Mam("loop", "stop").Run().OK()
	run.Wait().Exits(143)
}
