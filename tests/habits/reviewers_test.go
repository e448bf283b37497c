package habits

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestLongReviewersLearnWhatGitWouldNotShow(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		w.Write(".gitignore", "helpers/\nold/\n")
		w.Write("old/before.txt", "x")
		w.Commit("Ignore")
		w.loop(`mkdir -p helpers .git/hooks .git/info; echo x >helpers/u.py; printf 'one\n\0two\n' >app.js
			echo sneaked >>.git/info/exclude; echo : >.git/hooks/post-commit
			commit() { git add -A; git commit -qm "$1"; }
			commit One; echo secret >token.txt; commit Two; echo x >>a.txt; commit Three; rm token.txt; commit Four`,
			"pass").Run().OK()
		w.wantBrief("helpers/u.py", ".git/info/exclude", ".git/hooks/post-commit", " Three\n", "  token.txt\n",
			"hides the text", "  app.js\n")
		assert.Check(t, !strings.Contains(w.given("brief.md"), "old/"))

		w.loop("echo y >>a.txt", "pass").Run().OK()
		assert.Check(t, !strings.Contains(w.given("brief.md"), "during the run"), w.given("brief.md"))
	})
}

func TestLongReviewersLearnOfAnIgnoredFileWhenAnEarlierTreeComesBack(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.Write(".gitignore", "helpers/\n")
	w.Commit("Ignore")
	w.maker.SetJobs(rig.Jobs{
		"implement": "echo first >a.txt; answer Done.",
		"fix#1":     "echo second >a.txt; answer Done.",
		"fix#2":     "echo first >a.txt; mkdir helpers; echo x >helpers/u.py; answer Done.",
	})
	w.rev.SetJobs(rig.Jobs{"review#1": "reject No.", "review#2": "reject 'Nor that.'"})
	w.Mam("loop", "Work.").Run().OK().Says("approved in round 3")
	w.wantBrief("helpers/u.py")
}

func TestLongAnEditOfTheMainCheckoutIsCaught(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		stray := "echo good >>a.txt; echo stray >" + w.Path("stray.txt") + "; answer Done."
		w.Create(rig.Spec{
			Name: "apart", Role: "creator", Flags: []string{"--worktree", "feature"},
			Jobs: rig.Jobs{"implement#1": stray},
		})
		w.loop("", "pass", "--creator", "apart").Run().Exits(1).Says("main checkout", "stray.txt")
		w.loop("echo next >b.txt", "pass", "--creator", "maker").Run().OK()
		w.wantDiff("next", "stray")
	})
}

func TestAReviewHasOnlyTheUsersChange(t *testing.T) {
	t.Parallel()
	world := rig.New(t, rig.Bare())
	world.Write("local.txt", "shared\n")
	world.Write("other.txt", "shared\n")
	world.Commit("Settings")
	world.Mam("install", world.Repo).Run().OK()
	w := team{World: world, t: t, rev: world.Create(rig.Spec{Name: "rev"})}
	w.sh(`git update-index --assume-unchanged local.txt; git update-index --skip-worktree other.txt
		echo password >>local.txt; echo password >other.txt; echo edited >>README.md`)

	w.sh(w.Programs.Mam + " review >'run [1].log' 2>&1")
	w.wantDiff("edited")
	assert.Assert(t, cmp.Len(w.rev.Jobs(), 1))
	w.Mam("report", "--check").Run().OK()

	w.sh("rm run*.log; echo changed >>.agents/skills/lib.sh; " + w.Programs.Mam + " review 2>&1 | tee piped.log")
	added := linesAfter("+", w.given("changes.diff"))
	assert.DeepEqual(t, added[len(added)-2:], []string{"changed", "edited"})
	assert.Assert(t, cmp.Len(w.rev.Jobs(), 2))

	w.Command("sh", "-c", w.Programs.Mam+" review >>README.md").Run().Exits(6).Says("README.md", "another file")
}

func TestTheLogOfAPipelineThatStartsLateIsNotReviewed(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.Write("a.txt", "one\nedited\n")
	// The counting stands for a busy machine, on which the rest of a pipeline gets its turn after mam.
	const late = `{ i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; exec %s; }`
	for _, rest := range []string{"tee run.log", "cat >run.log"} {
		w.sh("rm -f run.log; " + w.Programs.Mam + " review --again 2>&1 | cat | " + fmt.Sprintf(late, rest))
		assert.Check(t, cmp.Contains(w.Read("run.log"), "approved"))
		w.wantDiff("edited")
		w.Mam("report", "--check").Run().OK()
		if runtime.GOOS != "linux" { // Only there does MAM know where other commands than tee write.
			break
		}
	}
}

func TestLongALoopsOwnOutputAndHiddenEdits(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		w.sh("git update-index --assume-unchanged a.txt README.md; echo password >>README.md")
		loop := w.loop("echo changed >>a.txt", "pass")
		w.Command("sh", append([]string{"-c", `"$@" >run.log 2>&1`, "sh"}, loop.Cmd.Args...)...).Run().OK()
		w.wantDiff("changed")
		assert.Assert(t, cmp.Len(w.rev.Jobs(), 1))
		assert.Assert(t, !strings.Contains(w.given("brief.md"), "run.log"))
		w.Mam("report", "--check").Run().OK()
	})
}
