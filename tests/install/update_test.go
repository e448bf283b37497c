package install

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestLongUpdateIsRefusedWhileAnythingRunsAndRestartsOnRequest(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	dist := next(w, "dist")
	update := func(flags ...string) rig.Result {
		return w.Wrapper("update.sh", append(flags, "--from", dist)...).Run()
	}
	for holder, remedy := range map[string]string{"loop": "mam loop stop", "reset": "a reset is running"} {
		withLib(w, `mam_acquire_loop_lock `+holder+`; mam_run update --restart 9<&-`).Run().Exits(6).Says(remedy)
	}
	rev := w.Create(rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{"task": "await finish; default"}})
	w.Create(rig.Spec{Name: "resting"})
	w.Mam("stop", "--session", "resting").Run().OK()
	update().Exits(6).Says("rev", "--restart")
	deploy(w, "install.sh", "--from", dist).Run().Exits(6).Says("rev", "--restart")
	job := rev.Submit("Work.").Start()
	rev.Logs(1, script.Line)
	update("--restart").Exits(6).Says(rev.Job(1).ID, "mam job cancel")
	w.Signal("finish")
	job.Wait().OK()
	assertVersion(t, w, versionOf(w, w.Programs.Mam))

	before := rev.Status()
	w.Write(statusSkill, w.Read(statusSkill)+"My own note.\n")
	_, saved, _ := strings.Cut(update("--restart").OK().Stdout, "edited are in ")
	assertVersion(t, w, nextVersion)
	assert.Assert(t, strings.HasSuffix(w.Read(strings.TrimSuffix(saved, ".\n")+"/multi-agent-mux-status/SKILL.md"),
		"My own note.\n"))
	after := rev.Status()
	assert.Assert(t, after.Pane.PID != before.Pane.PID)
	assert.Equal(t, after.ConversationID, before.ConversationID)
	assert.Equal(t, w.Session("resting").Status, "stopped")
	assert.Equal(t, rev.Job(1).Status, "completed")
	w.Wrapper("multi-agent-mux-delegate-job", "submit", "--agent-session", "rev", "--prompt", "Again.").Run().OK()
}

func TestLongUpdateAfterARebootNeedsNoRitual(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	rev := w.Create(rig.Spec{Name: "rev", Jobs: rig.Jobs{"task": "hang"}})
	rev.Submit("Work.", "--detach").Run().OK()
	w.Mux.ClosePane(w, rev.Status().Pane.ID)
	rev.Becomes("dead")
	w.Wrapper("update.sh", "--from", next(w, "dist")).Run().OK()
	assertVersion(t, w, nextVersion)
	w.Wrapper("resume_session.sh", "--all").Run().OK()
}

func TestAnAgentCannotRestartItself(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	rev := w.Create(rig.Spec{Name: "rev", Jobs: rig.Jobs{"task": `default; "$MAM_BIN" update --restart; signal tried`}})
	rev.Submit("Update MAM.").Run().OK()
	w.Await("tried")
	assert.Assert(t, strings.Contains(rev.Output(), "outside the team's panes"), rev.Output())
}

func TestNothingStartsDuringAnUpdateAndASignalEndsIt(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	before := everything(w)
	w.Must(os.Remove(w.Bin + "/git"))
	w.Write(w.Bin+"/git", "#!/bin/sh\necho cloning >&2\nexec sleep 600\n")
	update := w.Wrapper("update.sh", "--from", "file:///slow").Start()
	update.Prints("cloning")
	w.Wrapper("update.sh").Run().Exits(6).Says("an update is under way")
	w.Agent(rig.Spec{Name: "rev"}).Create().Run().Exits(6).Says("an update is under way")
	withLib(w, "mam_acquire_loop_lock loop").Run().Exits(6).Says("an update is under way")
	update.Signal(syscall.SIGTERM)
	update.Wait().Exits(143)
	assertVersion(t, w, versionOf(w, w.Programs.Mam))
	assert.DeepEqual(t, everything(w), before)
	w.Wrapper("update.sh").Run().Exits(1).Says("no source is recorded", "--from")
}

func TestLongFailedRestartBringsTheTeamBackOnTheOldVersion(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	rev := w.Create(rig.Spec{Name: "rev"})
	w.Write(statusSkill, w.Read(statusSkill)+"My own note.\n")
	w.Write(".mam/saved-skills", "a file where the copy would go")
	w.Wrapper("update.sh", "--restart", "--from", next(w, "dist")).Run().Exits(1).Says("saved-skills")
	assertVersion(t, w, versionOf(w, w.Programs.Mam))
	assert.Equal(t, len(rev.Log(script.Started)), 2)
	assert.Equal(t, rev.Status().Status, "running")
}
