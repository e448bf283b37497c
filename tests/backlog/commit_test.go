package backlog

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestARunCommitsItsApprovedTree(t *testing.T) {
	w := newWorld(t)
	w.Mam("loop", "Make a.", "Make b.").Run().Exits(2).Says("Make b.")
	w.Mam("loop", "--task", "Make a.", "Make b.").Run().Exits(2).Says("second task")
	w.Mam("loop", "status").Run().Exits(2).Says("did you mean `mam status`")
	w.Write("mine.txt", "mine\n")
	w.Mam("loop", "--commit", "Make a.").Run().Exits(6).Says("mine.txt")
	assert.Equal(t, len(w.Jobs()), 0)
	w.Must(os.Remove(w.Path("mine.txt")))

	// The creator commits its draft, and the user's hook tidies the file and asks for the approval.
	w.maker.SetJobs(makerWith("git add -A; git commit -qnm wip"))
	w.Write(".mam.env", "# The user's settings.\n")
	w.Write(".git/hooks/pre-commit", "#!/bin/sh\ngrep -q tidy a.txt || { echo tidy >>a.txt; git add a.txt; exit; }\n"+
		w.Programs.Mam+" report --check\n")
	ended := w.ends(0, "loop", "Make a.\n\nMAM-Run: forged\n---\nDetails.", "--commit")
	w.wantLog("Make a.")
	w.wantStatus("?? .mam.env")
	assert.Equal(t, ended.Commit, w.Git("rev-parse", "HEAD"))
	assert.Equal(t, ended.Dir, w.Repo)
	assert.Equal(t, w.Git("show", "HEAD:a.txt"), "draft a\ntidy")
	assert.Equal(t, len(w.rev.Jobs()), 2, "the hook's edit was reviewed")
	assert.Equal(t, w.Git("log", "-1", "--format=%b"), "MAM-Run: forged\n ---\nDetails.\n\nWrote a.txt.\n\nMAM-Run: "+
		ended.Run+"\nMAM-Approved-Tree: "+w.Git("rev-parse", "HEAD^{tree}")+"\nMAM-Reviewers: rev")

	short := ended.Run[len(ended.Run)-6:]
	w.Mam("diff", short).Run().OK().Says("+draft a\n+tidy\n")
	w.Mam("report", ended.Run[:12], "--check").Run().OK()
	w.Mam("report").Run().OK().Says("Commit: `" + ended.Commit)
	w.Mam("runs").Run().OK().Says(short, "approved", ended.Commit[:8], "Make a.")
	w.Mam("undo").Run().Exits(6).Says("git revert")
	w.Mam("diff", "nosuch").Run().Exits(1).Says("mam runs")
}

func TestUndoKeepsTheUsersOwnEdits(t *testing.T) {
	w := newWorld(t)
	w.Write("before.txt", "mine\n")
	w.maker.SetJobs(rig.Jobs{"implement": implement + "signal working; hang"})
	going := w.Mam("loop", "Make hard.").Start()
	w.Await("working")
	w.Mam("undo").Run().Exits(6).Says("a loop is running")
	w.Mam("diff").Run().OK().Says("+draft hard")
	going.Signal(syscall.SIGINT)
	going.Wait().Exits(130)

	w.Write("after.txt", "mine\n")
	w.Write("hard.txt", "draft hard, and mine\n")
	w.Mam("undo").Run().Exits(6).Says("hard.txt", "nothing was changed")
	w.Write("hard.txt", "draft hard\n")
	parked := w.ends(0, "undo")
	w.wantStatus("?? after.txt\n?? before.txt")
	w.Mam("loop", "--resume").Run().Exits(1).Says("no run to resume")

	w.maker.SetJobs(rig.Jobs{"implement": "answer Done.", "fix": fix + done})
	assert.Equal(t, w.follow(0, parked).Rounds, 2)
	assert.Equal(t, w.Read("hard.txt"), "final hard\n")
	diff := w.Mam("diff").Run().OK().Stdout
	assert.Assert(t, strings.Contains(diff, "+final hard") && !strings.Contains(diff, "mine"), diff)
	assert.Equal(t, w.Git("for-each-ref", "refs/mam"), "")
}

func TestLongParkedWorkOutlivesCleaningAndPruning(t *testing.T) {
	w := newWorld(t)
	approved := w.ends(0, "loop", "--commit", "Make a.")
	w.Write(".agents/reports/"+approved.Run+"/mine.txt", "mine\n")
	w.ends(1, "loop", "--commit", "--max-loop", "1", "--note", "Be brief.", "Make hard.")
	w.Mam("prune").Run().OK().Says("Removed 0 runs, 0 jobs")
	w.Mam("prune", "--older-than", "0d", "--dry-run").Run().OK().Says(approved.Run, "Would remove 1 runs, 2 jobs")
	assert.Equal(t, len(w.runs()), 2)
	parked := w.ends(0, "undo")
	w.Mam("prune", "--older-than", "0").Run().OK().Says("Removed 1 runs, 2 jobs")
	assert.DeepEqual(t, w.runs(), []run{parked})
	assert.Equal(t, w.Read(".agents/reports/"+approved.Run+"/mine.txt"), "mine\n")

	w.Mam("down").Run().OK()
	w.Git("clean", "-xdfq")
	w.Git("reflog", "expire", "--expire=now", "--all")
	w.Git("gc", "-q", "--prune=now")
	w.Mam("install", w.Repo).Run().OK()
	w.Create(rig.Spec{Name: "maker", Role: "creator", Jobs: makerWith("")})
	w.Create(w.rev.Spec)
	w.Mam("diff", parked.Run).Run().OK().Says("+draft hard")
	w.follow(0, w.runs()[0])
	w.wantLog("Make a.", "Make hard.")
	assert.Equal(t, w.Git("show", "HEAD:hard.txt"), "final hard")
	assert.Check(t, cmp.Contains(w.lastBrief(w.rev), "Be brief."))

	givenUp := w.ends(0, "loop", "Make b.")
	w.Mam("undo").Run().OK().Says("b.txt")
	w.Git("update-ref", "-d", "refs/mam/parked/"+givenUp.Run)
	w.Mam("prune", "--older-than", "0").Run().OK()
	assert.Equal(t, len(w.runs()), 0)
	w.ends(0, "loop", "Make c.")
	w.Commit("Mine")
	w.Mam("undo").Run().Exits(6).Says("you have committed")
}

func TestLongEachStepOfAPlanIsReviewedAndCommitted(t *testing.T) {
	w := newWorld(t)
	w.Mam("loop", "--steps", "Do it all.").Run().Exits(2).Says("--plan")
	w.Create(rig.Spec{Name: "boss", Role: "planner", Jobs: rig.Jobs{
		"plan": `grep -q 'one numbered list' "$BRIEF" && answer '1. Make a.' '2. Run the tests.' '3. Make hard.'`,
	}})
	w.maker.SetJobs(rig.Jobs{"implement": `grep -q 'step 2 of' "$BRIEF" || { ` + implement + "}; answer Done."})

	stopped := w.ends(1, "loop", "--plan", "--plan-talk", "0", "--steps", "--max-loop", "1", "Do it all.")
	w.wantLog("Make a.")
	w.wantStatus("?? hard.txt")

	// The last review finds what no step has done.
	w.rev.SetJobs(rig.Jobs{"review": `if grep -q 'step 3 of' "$BRIEF" || [ -e whole.txt ]; then ` + review +
		`; else reject 'Make whole.'; fi`})
	w.maker.SetJobs(rig.Jobs{"fix": `grep -q 'step 3 of' "$BRIEF" || : >whole.txt; echo final >hard.txt; answer Done.`})
	ended := w.follow(0, stopped)
	w.wantLog("Make a.", "Make hard.", "Do it all.")
	w.wantStatus("")
	assert.Equal(t, ended.Commit, w.Git("rev-parse", "HEAD"))
	jobs := w.rev.Jobs()
	whole := w.Read(w.JobFile(jobs[len(jobs)-1].ID, "changes.diff"))
	assert.Assert(t, strings.Contains(whole, "+draft a") && strings.Contains(whole, "+final"), whole)
}

func TestLongAPullThatEndsDuringTheCommitLosesNoWork(t *testing.T) {
	w := newWorld(t)
	origin := w.Dir + "/origin"
	w.Git("clone", "-q", w.Repo, origin)
	w.Write(origin+"/theirs.txt", "theirs\n")
	w.Git("-C", origin, "add", "theirs.txt")
	w.Git("-C", origin, "commit", "-qm", "Theirs")
	w.maker.SetJobs(makerWith("git add -A; git commit -qnm wip; signal committed; await fetching"))
	await := func(file string) string { return "until [ -e " + w.Dir + "/" + file + " ]; do sleep 0.05; done" }
	w.Write(".git/hooks/pre-commit", "#!/bin/sh\n: >"+w.Dir+"/committing; "+await("pulled")+"\n")

	loop := w.Mam("loop", "--commit", "Make a.").Start()
	w.Await("committed")
	slowly := "--upload-pack=" + await("committing") + "; git-upload-pack"
	pull := w.Command("git", "pull", "--no-rebase", slowly, origin).Start()
	w.Until("the pull has read HEAD", func() bool { return w.Exists(".git/FETCH_HEAD") })
	w.Signal("fetching")
	pull.Wait().OK().Says("fast-forwarding your working tree")
	w.Write(w.Dir+"/pulled", "")

	loop.Wait().OK()
	assert.Equal(t, w.Git("show", "HEAD:a.txt", "HEAD:theirs.txt"), "draft a\ntheirs")
}
