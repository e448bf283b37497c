package team

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestCommandsThatChangeTheTeamExcludeEachOther(t *testing.T) {
	w := newWorld(t, pair, rig.On(rig.Tmux{}))
	w.up().OK()
	w.maker.Submit("Begin.").Run().OK()
	id := w.maker.ID()
	w.Intercept("tmux", `case $* in *kill-pane*) : >"$TMPDIR/slow"; until [ -e "$TMPDIR/go" ]; do sleep 0.1; done
esac`, "")
	refuseAll := func(commands ...*rig.Command) {
		w.Until("an agent is slow to stop", func() bool { return w.Exists(w.Tmp + "/slow") })
		for _, command := range commands {
			command.Run().Exits(6).Says("another command is starting or stopping agents")
		}
	}

	stop := w.Mam("stop", "--session", "rev").Start()
	refuseAll(w.Mam("reset", "--yes"), w.Mam("down"))
	w.Write(w.Tmp+"/go", "")
	stop.Wait().OK()

	w.Command("rm", w.Tmp+"/slow", w.Tmp+"/go").Run().OK()
	down := w.Mam("down").Start()
	refuseAll(w.Wrapper("reset.sh", "--yes"), w.rev.Resume(), w.Agent(rig.Spec{Name: "new"}).Create(), w.Mam("remove"))
	w.Write(w.Tmp+"/go", "")
	down.Wait().OK()
	assert.Assert(t, w.maker.ID() == id && w.Transcripts()[id] != "" && len(w.Mux.Panes(w.World)) == 0)
}

func TestAnUnfinishedResetWidensNothingAndSaysWhatItLeft(t *testing.T) {
	const file = `agents:
  - {name: maker, kind: claude, role: creator}
  - {name: rev, kind: claude, role: reviewer, permissions: full}
`
	w := newWorld(t, file)
	w.up().OK()
	w.rev.Submit("Begin.").Run().OK()
	holder := w.HoldOpen(w.Transcripts()[w.rev.ID()])
	w.Mam("reset", "--yes").Run().Exits(4)
	holder.Signal(syscall.SIGTERM)
	holder.Wait()
	w.Write(teamFile, strings.Replace(file, "full", "read-only", 1))
	w.up().OK()
	w.loop().Run().OK().Says("a reset is unfinished")
	w.Wrapper("run_loop.sh", "--task", "More.").With("MAM_LOOP_PY=0").Run().OK().Says("a reset is unfinished")
	worked := w.maker.ID()

	w.Mam("reset", "--yes").Run().OK().Says("finished an earlier reset", "did not empty the contexts of maker;")

	assert.Equal(t, w.rev.Row()["settings"].(rig.Fields)["permissions"], "read-only")
	assert.Equal(t, w.maker.ID(), worked)

	// An agent that is purged already has no row in which `mam up` could have narrowed it.
	w.maker.Script.Start = "false"
	w.maker.SetJobs(nil)
	w.Mam("reset", "--yes").Run().Exits(1)
	w.Write(teamFile, strings.Replace(file, "role: creator", "role: creator, permissions: read-only", 1))
	w.Mam("reset", "--yes").Run().Exits(6).Says("maker would come back with other settings", "mam up")
}

func TestProtectKeepsAConversationFromAReset(t *testing.T) {
	const outsider = "0a0a0a0a-1b1b-4c2c-8d3d-4e4e4e4e4e4e"
	w := newWorld(t, pair)
	w.up().OK()
	w.Mam("protect").Run().Exits(2).Says("mam protect ID")
	w.Mam("protect", "maker").Run().Exits(2).Says(w.maker.ID())
	w.Mam("protect", "../x").Run().Exits(2)
	w.Mam("protect", "--json").With("CLAUDE_CODE_SESSION_ID=" + outsider).Run().OK().Says(outsider)
	w.maker.SetJobs(rig.Jobs{"chat": `"$MAM_BIN" protect`})
	w.maker.Type("/clear\r")
	w.maker.Chat("Protect yourself.")
	id := w.maker.ID()
	assert.DeepEqual(t, w.Registry()["orchestrator_uuids"], []any{outsider, id})

	w.Mam("reset", "--yes").Run().OK()
	w.maker.Purge().Run().Exits(6).Says("mam unprotect " + id)
	assert.Equal(t, w.maker.ID(), id)

	w.Mam("unprotect", strings.ToUpper(id)).Run().OK()
	w.Mam("unprotect", id).Run().Exits(1).Says("is not protected", outsider)
	w.EditRegistry(func(registry rig.Fields) { registry["orchestrator-uuids"] = []string{id} })
	w.Mam("reset", "--yes").Run().Exits(6).Says(`"orchestrator-uuids"`, "mam protect ID")
	w.doctor(1, "problem state files: .*orchestrator-uuids")
	assert.Assert(t, cmp.Len(w.maker.Live(), 1))
}

func TestPurgingTheStateDeletesOnlyWhatMAMWrote(t *testing.T) {
	w := newWorld(t, pair)
	w.up().OK()
	var run, shellRun struct{ Reports string }
	w.loop("--json").Run().OK().JSON(&run)
	w.Wrapper("run_loop.sh", "--task", "More.", "--json").With("MAM_LOOP_PY=0").Run().OK().JSON(&shellRun)
	w.loop("--detach").Run().OK()
	w.Mam("loop", "wait").Run().OK()
	w.Mam("down").Run().OK()
	const skill = ".agents/skills/multi-agent-mux-loop/SKILL.md"
	own := []string{w.Path(".agents/reports/mine.md"), w.Path(".mam/ideas.txt"), w.Path(".mam/notes.md")}
	own = append(own, run.Reports+"/notes.md", run.Reports+"/summary.md", shellRun.Reports+"/summary.md")
	for _, path := range append(own, skill) {
		w.Write(path, "Mine.\n")
		w.Must(os.Chmod(w.Path(path), 0o600))
	}

	var result struct {
		Saved string
		Yours []string
	}
	w.Mam("remove", "--purge-state", "--yes", "--json").Run().OK().JSON(&result)

	assert.Assert(t, cmp.Len(result.Yours, len(own)+1), result.Yours)
	left := strings.Fields(w.Command("find", w.Path(".agents"), w.Path(".mam"), "-type", "f").Run().OK().Stdout)
	for _, path := range append(own, result.Saved+"/multi-agent-mux-loop/SKILL.md") {
		assert.Check(t, w.Read(path) == "Mine.\n", path)
	}
	assert.Assert(t, cmp.Len(left, len(own)+2), "the user's files, the saved skill and .mam/.gitignore: %s", left)
}

func TestUpTakesPermissionsAwayFromARunningAgent(t *testing.T) {
	w := newWorld(t, strings.Replace(pair, "role: creator", "role: creator, permissions: full", 1))
	w.maker.SetJobs(rig.Jobs{"task": "await go; default"})
	w.up().OK()
	job := w.maker.Detach()
	w.Write(teamFile, pair)
	w.results(1, "maker failed, rev already running").Says("still has permissions", "mam stop --session maker")
	w.Signal("go")
	w.WaitJob(job).Run().OK()
	w.maker.Becomes("idle")
	w.loop().Run().Exits(6).Says("maker still has permissions", "mam up")
	w.loop().With("MAM_LOOP_PY=0").Run().Exits(6).Says("maker still has permissions")
	w.Mam("reset", "--yes").Run().Exits(6).Says("maker still has permissions")

	w.results(0, "maker resumed, rev already running").Says("has taken permissions away")
	assert.Equal(t, w.maker.Row()["settings"].(rig.Fields)["permissions"], "workspace")
}

func TestLongTakenPermissionsDoNotComeBackWithAResumeOrAnotherRole(t *testing.T) {
	w := newWorld(t, strings.Replace(pair, "role: creator", "role: creator, permissions: full", 1))
	w.up().OK()
	w.Write(teamFile, strings.Replace(pair, "role: creator", "role: reviewer", 1))
	w.results(1, "maker failed, rev already running").Says("has taken permissions away", "another role")
	w.Mam("resume", "--all").Run().Exits(6).Says("maker still has permissions")
	assert.Check(t, cmp.Len(w.maker.Live(), 0))
}
