package formats

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

var record = flag.String("record", "", "write this build's samples into the new folder `vN` of "+samples)

const agentsSection = `version: 1
agents:
  - {name: maker, kind: claude, role: creator, model: small, allow: [make lint], args: [--verbose]}
  - {name: rev, kind: custom, role: reviewer, command: scripted-agent}
`

const loopSection = `loop:
  verify: test -s work.txt
  exclude: ["*.log"]
  max_loop: 1
  timeout: 15m
`

func TestRecordSamples(t *testing.T) {
	if *record == "" {
		t.Skip("run with -record when a format changes")
	}
	folder := filepath.Join(samples, *record)
	assert.NilError(t, os.MkdirAll(samples, 0o755))
	assert.NilError(t, os.Mkdir(folder, 0o755), "a released format's samples are never written again")
	for name, sample := range map[string]func(*rig.World) []byte{"runs": afterThreeRuns, "reset": inMidReset} {
		assert.NilError(t, os.WriteFile(filepath.Join(folder, name+".txtar"), sample(newWorld(t)), 0o644))
	}
}

func afterThreeRuns(w *rig.World) []byte {
	w.Agent(rig.Spec{Name: "maker", Jobs: rig.Jobs{"fix": "answer '[REBUT: rev]' 'It is right.'"}})
	rev := w.Agent(rig.Spec{Name: "rev"})
	w.Write(".mam.yaml", agentsSection)
	w.Mam("up", "--trust").Run().OK()
	w.Wrapper("run_loop.sh", "--task", "Work in the shell.", "--cleanup").With("MAM_LOOP_PY=0").Run().OK()

	w.Write(".mam.yaml", agentsSection+loopSection)
	w.Write(".mam.env", "# Ours.\nexport MAM_NOTIFY='cat >>events.log'\nMAM_AUTOCOMPLETE=on\n")
	w.Write(".agents/mam/briefs/fix.md",
		"Our own words for round {{.Round}} of {{.MaxLoop}}.\n{{template \"task\" .}}\n{{template \"objections\" .}}\n")
	w.Commit("Set the team up")
	w.Mam("up", "--trust").Run().OK()
	rev.SetJobs(rig.Jobs{"review": "reject 'A matter of taste.'", "adjudicate": "answer '[ADJUDICATION: SUSTAINED]'"})
	w.Mam("loop", "--task", "Win a dispute.", "--max-loop", "2").Run().OK()

	rev.SetJobs(rig.Jobs{"review": "reject '시험이 없습니다.'"})
	w.Mam("loop", "--task", "Be rejected.").Run().Exits(1)
	rev.Stop().Run().OK()
	w.Reboot()
	return pack(
		w, "An approved run of each loop, then a rejected one. rev was stopped, and maker ran until a power cut.")
}

func inMidReset(w *rig.World) []byte {
	maker := w.Create(rig.Spec{
		Name: "maker", Kind: "claude", Role: "creator", Onboard: true,
		Flags: []string{"--model", "small", "--label", "ours"},
	})
	w.HoldOpen(w.Transcripts()[maker.ID()])
	w.Mam("reset", "--yes").Run().Exits(4)
	w.Reboot()
	return pack(w, "A reset that stopped maker, and was refused its purge because the transcript was open.")
}
