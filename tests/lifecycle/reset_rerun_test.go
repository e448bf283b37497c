package lifecycle

import (
	"encoding/json"
	"fmt"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func specEntries(w *rig.World) []rig.Fields {
	w.T.Helper()
	var spec struct{ Agents []rig.Fields }
	w.Must(json.Unmarshal([]byte(w.Read(rig.ResetSpecFile)), &spec))
	return spec.Agents
}

func TestLongRefusedPurgeHoldsUpNoOtherAgentAndIsRetried(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	held, free := resident(w, "held"), resident(w, "free")
	heldID, freeID := held.ID(), free.ID()
	transcript := contents(w)[heldID]
	holder := w.HoldOpen(w.Transcripts()[heldID])

	for range 2 {
		resetTeam(w).Run().Exits(4).Says(fmt.Sprintf("pid %d: ", holder.PID), "tail -n 1 -f", "`mam reset` goes on")
		assert.Assert(t, holder.Running() && w.Exists(rig.ResetSpecFile))
		assert.Equal(t, held.Status().Status, "stopped")
		assert.Equal(t, contents(w)[heldID], transcript)
		wantRenewed(t, w, free, freeID)
	}
	end(holder)
	late := resident(w, "late")
	w.Wrapper("reset.sh", "--dry-run").Run().OK().Says("unfinished", "to purge", "late: it joined after")

	resetTeam(w).Run().OK()

	wantRenewed(t, w, held, heldID)
	assert.Assert(t, len(free.Log(script.Started)) == 2 && len(late.Log(script.Started)) == 1)
	assert.Assert(t, !w.Exists(rig.ResetSpecFile))
}

func TestLongFailedStepKeepsTheSpecAndSparesTheRest(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		script rig.Script
		code   int
		cause  string
	}{
		"start":      {rig.Script{Start: "echo no licence; false"}, 1, "no licence"},
		"onboarding": {rig.Script{Jobs: rig.Jobs{"onboard": "die"}}, 1, "exited while it was being onboarded"},
		"limit":      {rig.Script{Jobs: rig.Jobs{"onboard": "stop_failure rate_limit"}}, 7, "not onboarded"},
		"dialog":     {rig.Script{StartDialog: "Yes, I trust this folder"}, 7, "trust this folder"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			a, next := resident(w, "maker"), w.Create(rig.Spec{Name: "next"})
			old, untouched := a.ID(), next.Row()
			a.Script = test.script
			a.SetJobs(test.script.Jobs)

			resetTeam(w).Run().Exits(test.code).Says(test.cause, "unfinished")

			assert.DeepEqual(t, next.Row(), untouched)
			created := a.ID()
			if test.script.StartDialog != "" {
				resetTeam(w).Run().Exits(7)
				a.Type("y")
				a.Becomes("idle")
			}
			a.Script = rig.Script{}
			a.SetJobs(nil)
			resetTeam(w).Run().OK()
			wantRenewed(t, w, a, old)
			wantRenewed(t, w, next, untouched["conversation_id"].(string))
			assert.Assert(t, created == "" || a.ID() == created)
		})
	}
}

func TestLongSignalLetsTheStepFinishUnderTheLockAndStartsNoOther(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			a := resident(w, "maker")
			old := a.ID()
			w.Intercept("lsof", ": >"+w.Tmp+"/purging; until [ -e "+w.Tmp+"/go ]; do sleep 0.05; done", "")
			reset := resetTeam(w).Start()
			w.Until("the purge is under way", func() bool { return w.Exists(w.Tmp + "/purging") })

			for range 2 { // as a terminal sends it, and as an impatient person does
				assert.NilError(t, syscall.Kill(-reset.PID, signal))
				reset.Prints("finishing the step")
			}
			reset.Outlasts(100 * time.Millisecond)
			resetTeam(w).Run().Exits(6).Says("a reset is running")
			w.Write(w.Tmp+"/go", "")
			reset.Wait().Exits(128 + int(signal))

			assert.Equal(t, a.Row()["status"], "terminated")
			assert.Assert(t, len(w.Transcripts()) == 0 && len(a.Log(script.Started)) == 1)
			assert.Assert(t, w.Exists(rig.ResetSpecFile) && !w.Exists(".mam/loop-guard-active"))
			resetTeam(w).Run().OK()
			wantRenewed(t, w, a, old)
		})
	}
}
