package team

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// doctor wants an exit code, and a line "level check: detail; remedy" for each pattern. It returns all lines.
func (w world) doctor(code int, patterns ...string) string {
	w.t.Helper()
	var printed struct {
		OK       bool
		Findings []struct{ Check, Level, Detail, Remedy string }
	}
	w.Mam("doctor", "--json").Run().Exits(code).JSON(&printed)
	assert.Equal(w.t, printed.OK, code == 0)
	lines := ""
	for _, f := range printed.Findings {
		assert.Equal(w.t, f.Remedy == "", f.Level == "ok", "%v", f)
		lines += f.Level + " " + f.Check + ": " + f.Detail + "; " + f.Remedy + "\n"
	}
	for _, pattern := range patterns {
		assert.Assert(w.t, cmp.Regexp("(?m)^"+pattern, lines))
	}
	return lines
}

func TestDoctorChecksThePrograms(t *testing.T) {
	w := newWorld(t, "")
	w.Must(os.Remove(w.Bin + "/claude"))
	w.doctor(0, "ok multiplexer", "ok git: git version", "ok lsof", "warning agents: .*install one of claude",
		"warning installation: .*export PATH=")

	w.Write(w.Bin+"/claude", "#!/bin/sh\necho '0.1.2 (Claude Code)'\n")
	tested := regexp.MustCompile(`warning claude: 0.1.2, and MAM is tested with ([\d.]+);`).
		FindStringSubmatch(w.doctor(0))
	assert.Assert(t, tested != nil)
	w.Write(w.Bin+"/claude", "#!/bin/sh\necho '"+tested[1]+" (Claude Code)'\n")
	w.Link("mam", w.Path(".mam/bin/mam"))
	assert.Assert(t, !strings.Contains(w.doctor(0, "ok claude"), "warning"))

	w.Write(w.Bin+"/codex", "#!/bin/sh\necho 'node: not found' >&2; exit 127\n")
	for _, name := range []string{w.Mux.Name(), "git", "lsof"} {
		w.Must(os.Remove(w.Bin + "/" + name))
	}
	w.doctor(1, "problem multiplexer: .*install", "problem git: .*install", "problem lsof",
		"problem codex: .*node: not found")
	w.Mam("doctor").In(w.Home).Run().Exits(1).
		Says("MAM is not installed", "→ run `deploy/install.sh", "lsof is not on PATH")
}

func TestDoctorChecksTheInstallationAndTheState(t *testing.T) {
	w := newWorld(t, pair+"    modle: big\n")
	w.Write(".agents/skills/lib.sh", "# edited\n")
	w.doctor(1, "warning installation: edited: .agents/skills/lib.sh",
		"problem team file: .mam.yaml, line 7: .*did you mean model")

	w.Write(teamFile, pair)
	w.Must(os.Remove(w.Path(".agents/skills/lib.sh")))
	damaged := []string{"agent-sessions.yaml", "loop-checkpoint.json", "reset-spec.json", "jobs/1/job.json"}
	patterns := []string{"problem installation: missing: .agents/skills/lib.sh", "warning team file: .*not trusted"}
	for _, name := range damaged {
		w.Write(".mam/"+name, "{[")
		patterns = append(patterns, "problem state files: .*"+name+" is damaged")
	}
	w.doctor(1, patterns...)
	w.Write(".mam.env", "MAM_AUTOCOMPLETE=maybe\n")
	w.doctor(1, "problem settings: MAM_AUTOCOMPLETE")
}

func TestDoctorFindsWhatAKilledRunLeft(t *testing.T) {
	w := newWorld(t, pair)
	w.rev.SetJobs(rig.Jobs{"review#1": "signal reviewing; hang"})
	w.up().OK()
	run := w.Wrapper("run_loop.sh", "--task", "Work.").Start()
	w.Await("reviewing")
	w.doctor(0, "ok leftovers: .*is running")
	run.Signal(syscall.SIGKILL)
	run.Wait()
	w.Mux.ClosePane(w.World, w.rev.Status().Pane.ID)
	w.rev.Becomes("dead")

	before := w.Fingerprint()
	w.doctor(0, "warning leftovers: run .* was killed at its review step; `mam loop --resume`",
		"warning leftovers: rev has drifted.*`mam up`",
		"warning leftovers: job .*agent_exited", "warning leftovers: .*loop-guard-active")
	assert.DeepEqual(t, w.Fingerprint(), before)

	w.up().OK()
	w.Mam("loop", "--resume").Run().OK()
	w.Must(os.Remove(w.Bin + "/claude"))
	w.doctor(1, "ok leftovers: none", "ok state files", "problem team file: maker needs claude")
}
