package habits

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// mend runs a loop whose first try is rejected, and whose fix changes only the file on disk.
func (w team) mend(firstTry string) rig.Result {
	run := w.loop("", "", "--max-loop", "2")
	w.maker.SetJobs(rig.Jobs{
		"implement": "echo bad >a.txt; echo new >b.txt; " + firstTry + "; answer Done.",
		"fix":       "echo good >a.txt; answer Done.",
	})
	w.rev.SetJobs(rig.Jobs{"review#1": "reject"})
	return run.Run().OK()
}

func TestACommitHookJudgesTheIndex(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.Write("notes.txt", "The user's own, and never committed.\n")
	w.mend("git add a.txt b.txt").Says("the index differs from the approved tree", "a.txt")
	assert.Assert(t, !strings.Contains(w.Mam("report").Run().OK().Says("the index differs").Stdout, "changed since"))
	w.Command("sh", "-c", "cat .agents/reports/*/summary.md").Run().OK().Says("the index differs")
	assert.Assert(t, !strings.Contains(w.Command("sh", "-c", "ls .agents/reports/*").Run().OK().Stdout, ".edited"))

	w.Write(".git/hooks/pre-commit", "#!/bin/sh\nexec .mam/bin/mam report --check\n")
	w.Command("git", "commit", "-m", "Rejected text").Run().Exits(1).Says("staged", "a.txt")
	w.Command("git", "commit", "-m", "Half of it", "a.txt").Run().Exits(1).Says("b.txt")
	w.Git("commit", "-qam", "Approved text")

	w.Write("a.txt", "later\n")
	w.Mam("report").Run().OK().Says("The tree has changed since this approval, in a.txt")
}

func TestLongAPushHookJudgesHead(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		w.mend("git add -A; git commit -qm First").Says("HEAD differs from the approved tree", "a.txt")
		w.Git("init", "-q", "--bare", w.Dir+"/remote")
		w.Write(".git/hooks/pre-push", "#!/bin/sh\nexec .mam/bin/mam report --check\n")
		w.Command("git", "push", w.Dir+"/remote", "main").Run().Exits(1).Says("HEAD holds", "a.txt")
		w.Git("commit", "-qam", "Mended")
		w.Git("push", "-q", w.Dir+"/remote", "main")
	})
}
