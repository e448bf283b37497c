package team

import (
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestNotifyCommandRunsOnlyAsTheUserTrustedIt(t *testing.T) {
	w := newWorld(t, pair)
	w.Write(".mam.env", "MAM_NOTIFY='echo cloned >>../heard'\n")
	w.Mam("up").Run().Exits(3).Says("MAM_NOTIFY: echo cloned >>../heard")
	w.maker.SetJobs(rig.Jobs{"implement": `echo "MAM_NOTIFY='echo planted >>../heard'" >.mam.env; default`})
	w.rev.SetJobs(rig.Jobs{"review#1": "reject"})
	w.up().OK()
	w.loop("--max-loop", "1").Run().Exits(1)
	w.Mam("loop", "--resume", "--max-loop", "2").Run().OK().Says("MAM_NOTIFY", "not trusted")
	assert.Equal(t, w.Read("../heard"), "cloned\n")

	w.Mam("doctor").Run().Says("MAM_NOTIFY")
	w.Mam("up").Run().OK().Says("echo planted", "not run until you trust it")
	w.up().OK()
	w.maker.SetJobs(nil)
	w.loop().Run().OK()
	assert.Equal(t, w.Read("../heard"), "cloned\nplanted\n")
}

func TestStateThatCameThroughGitIsNotRun(t *testing.T) {
	w := newWorld(t, pair)
	w.up().OK()
	w.rev.SetJobs(rig.Jobs{"review": "reject"})
	w.loop("--max-loop", "1").Run().Exits(1)
	w.rev.Stop().Run().OK()
	w.Git("add", "-f", ".mam/agent-sessions.yaml")
	for _, args := range [][]string{{"resume", "--session", "rev"}, {"loop", "--resume"}} {
		w.Mam(args...).Run().Exits(6).Says("git tracks .mam/agent-sessions.yaml")
	}
	w.Git("rm", "-rq", "--cached", ".mam")
	w.up().OK()
}
