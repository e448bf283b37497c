package tests

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestUnusableReportCompletesNothing(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "default")
	for cause, snippet := range map[string]string{
		"16 MiB":             `yes | head -c 16777217 >"$REPORT"`,
		"not a regular file": `mkfifo "$REPORT"`,
		"empty":              `printf '\357\273\277\r\n' >"$REPORT"`,
	} {
		a.SetJobs(rig.Jobs{"*": snippet + "; finish"})
		a.Submit("Work.").Run().Exits(1).Says("no_report", cause)
		assert.Check(t, cmp.Contains(a.Output(), cause))
	}
	assert.Assert(t, cmp.Len(w.Jobs(), 3))
}

func TestReportFromBeforeDeliveryDoesNotCount(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "true")
	a.SetJobs(rig.Jobs{"task#1": "await go; default", "task#2": "true"})
	a.Detach()
	submit := a.Submit("Work.").Start()
	queued := a.Job(2).ID
	w.Write(w.JobFile(queued, "report.md"), "Planted.\n")
	w.Mam("job", "done", queued).Run().Exits(1).Says("not been delivered")
	w.Signal("go")
	submit.Wait().Exits(1).Says("no_report")
}

func TestReportThatAStrangerHandedInNeedsTheAgentsOwnWord(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "true")
	for i, turn := range []struct{ end, want string }{{"true", "error no_report"}, {"finish", "completed done"}} {
		a.SetJobs(rig.Jobs{"*": `report Whose.; signal "$JOB"; await "$JOB.refused"; ` + turn.end})
		submit := a.Submit("Work.").Start()
		id := a.Job(i + 1).ID
		w.Await(id)
		w.Mam("job", "done", id).With("MAM_SESSION=stranger").Run().Exits(1).Says("only your own")
		w.Signal(id + ".refused")
		submit.Wait()
		assert.Equal(t, w.Job(id).Ending(), turn.want)
	}
}

func TestReportCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	_, a := signallingWorld(t,
		`printf 'plain \033]0;title\007\033[2J text\n' >"$REPORT"; "$MAM_BIN" job fail "$JOB" "$(cat "$REPORT")"`)
	failed := a.Submit("Work.").Run().Exits(1).Says("plain")
	a.SetJobs(rig.Jobs{"*": `printf 'plain \033[2J text\n' >"$REPORT"; finish`})
	completed := a.Submit("Work.", "--validate", `printf '\033[2J'`).Run().OK().Says("plain")
	assert.Assert(t, !strings.ContainsAny(failed.Stderr+completed.Stdout+completed.Stderr, "\x1b\a"))
}

func TestEndOfAQueuedJobSparesTheRunningOne(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "await go; default")
	running := a.Detach()
	a.Submit("More.", "--timeout", "1").Run().Exits(1).Says("deadline_timeout")
	queued := a.Submit("More.").Start()
	w.Mam("job", "cancel", a.Job(3).ID).Run().OK()
	queued.Wait().Exits(1).Says("cancelled")
	w.Signal("go")
	w.WaitJob(running).Run().OK()
	assert.Assert(t, cmp.Len(a.Log(script.Interrupted), 0))
	assert.Assert(t, cmp.Len(a.Lines(), 1))
}

func TestTimeoutAtAPermissionPromptApprovesNothing(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "default")
	a.SetJobs(rig.Jobs{"task#1": "ask 'make deploy'; touch deployed"})
	submit := a.Submit("Work.", "--timeout", "600").Start()
	submit.Prints("permission_required")
	w.UseUpTimeout(a.Job(1).ID)
	submit.Wait().Exits(1).Says("deadline_timeout")
	a.Submit("Work.").Run().OK()
	assert.Assert(t, !w.Exists("deployed"))
}

func TestDeathAfterDoneKeepsTheReport(t *testing.T) {
	t.Parallel()
	_, a := signallingWorld(t, "answer 'Last words.'; die")
	a.Submit("Work.").Run().OK().Says("Last words.")
	a.Becomes("dead")
}

func TestAgentKilledBeforeItsFirstTurnWasStoredComesBack(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{"*": `rm -r "$HOME/.claude/projects"; die`}})
	a.Submit("Work.").Run().Exits(1).Says("agent_exited")
	a.Resume().Run().OK().Says("started anew")
}

func TestStopCancelsOpenJobs(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "report draft; signal began; hang")
	running := a.Submit("Work.").Start()
	w.Await("began")
	queued := a.Submit("Work.").Start()
	a.Job(2)
	w.Mam("stop", "--session", a.Name).Run().OK()
	running.Wait().Exits(1)
	queued.Wait().Exits(1)
	assert.Equal(t, a.Job(1).Ending(), "cancelled agent_stopped")
	assert.Equal(t, a.Job(2).Ending(), "cancelled agent_stopped")
}

func TestClearEndsTheJobButNotTheAgent(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "default")
	a.SetJobs(rig.Jobs{"task#1": "report draft; signal began; await go"})
	submit := a.Submit("Work.").Start()
	w.Await("began")
	a.Type("/clear\r")
	submit.Wait().Exits(1).Says("interrupted")
	w.Signal("go")
	a.Submit("Work.").Run().OK().Says("Finished task 2.")
}

func TestDamagedJobIsRefusedByName(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "hang")
	id := a.Detach()
	for _, content := range []string{"", `{"version":1,"id":"` + id + `","sta`, `{"version":99}`} {
		w.Write(w.JobFile(id, "job.json"), content)
		refusedCleanly(t, w, w.WaitJob(id), 1, id+"/job.json")
		refusedCleanly(t, w, a.Submit("More.", "--detach"), 1, id+"/job.json")
	}
	w.Mam("stop", "--session", a.Name).Run().Says(id + "/job.json")
}
