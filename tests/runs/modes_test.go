package runs

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestReviewOfTheUsersOwnWork(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "reject 'Line 1 is wrong.'"})
	w.Mam("review").Run().Exits(1).Says("no changes")
	w.kinds(w.rev, "")

	w.Git("checkout", "-qb", "topic")
	w.Write("mine.txt", "Mine.\n")
	w.Mam("review").Run().Exits(1).Says("Line 1 is wrong.")
	w.Commit("Mine")
	w.Mam("review").Run().Exits(1).Says("no changes")
	w.Mam("review", "--base", "nowhere").Run().Exits(1).Says("nowhere")
	w.Mam("review", "--base", "main", "--verify", "false").Run().Exits(1).Says("verify")
	w.ends(w.Mam("review", "--base", "main", "--json").Run(), 0, "approved")
	assert.Assert(t, cmp.Contains(w.file(w.rev, 2, "changes.diff"), "+Mine."))
	w.kinds(w.maker, "")
}

func TestReviewGuardsAPush(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "reject"})
	w.Git("init", "-q", "--bare", w.Dir+"/remote")
	w.Git("remote", "add", "origin", w.Dir+"/remote")
	w.Git("push", "-q", "origin", "main")
	w.Write(".git/hooks/pre-push", "#!/bin/sh\nexec .mam/bin/mam review --base origin/main\n")
	w.Write("mine.txt", "Mine.\n")
	w.Commit("Mine")
	w.Command("git", "push", "origin", "main").Run().Exits(1)
	w.Command("git", "push", "origin", "main").Run().OK()
}

func TestReviewLeavesAResumableRunAlone(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "reject"})
	w.loop("--max-loop", "1").Run().Exits(1)
	before := w.Read(checkpoint)
	w.Mam("review").Run().OK()
	assert.Equal(t, w.Read(checkpoint), before)
}

func TestSubmitToAPair(t *testing.T) {
	w := newTeam(t, rig.Jobs{"refine": "answer 'The better plan.'"}, nil)
	bystander := w.Create(rig.Spec{Name: "bystander"})
	w.maker.Submit("Work.", "--type", "loop").Run().Exits(2).Says("--reviewer-session")
	w.maker.Submit("Work.", "--type", "loop", "--reviewer-session", "rev", "--dry-run").Run().OK()
	ran := w.maker.Submit("Think.", "--type", "discuss", "--reviewer-session", "rev").Run().OK()
	assert.Equal(t, strings.TrimSpace(ran.Stdout), "The better plan.")
	w.maker.Submit("Work.", "--type", "loop", "--reviewer-session", w.Mux.Name()+":rev", "--validate",
		"grep fix work.txt").Run().OK()
	w.kinds(w.maker, "plan refine implement fix")
	w.kinds(w.rev, "critique review")
	w.kinds(bystander, "")
}

func TestPromotionAndCleanup(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "reject '<b>Bad</b> ```'", "review#2": "pass 'Good now.'"})
	rejected := w.ends(w.loop("--max-loop", "1", "--cleanup", "--json").Run(), 1, "rejected")
	assert.Assert(t, cmp.Contains(w.Read(rejected.Reports+"/summary.md"), "````text\n<b>Bad</b> ```\n"))
	assert.Equal(t, len(w.Jobs()), 2)

	approved := w.ends(w.resume("--max-loop", "2", "--json").Run(), 0, "approved")
	assert.Equal(t, approved.Reports, w.Path(".agents/reports/"+rejected.Run))
	assert.Assert(t, cmp.Contains(w.Read(approved.Reports+"/review-rev.md"), "Good now."))
	assert.Assert(t, cmp.Contains(w.Read(approved.Reports+"/changes.diff"), "+fix"))
	assert.Equal(t, len(w.Jobs()), 0)
	assert.Equal(t, w.Git("status", "--porcelain"), "?? work.txt")
}

func TestBriefOverrides(t *testing.T) {
	w := newTeam(t, nil, nil)
	override := ".agents/mam/briefs/Review.md"
	for content, cause := range map[string]string{"{{.Nothing}}": "Nothing", "{{if}}": "review.md:1", " \n": "empty"} {
		w.Write(override, content)
		w.loop().Run().Exits(6).Says("Review.md", cause)
	}
	w.kinds(w.maker, "")
	w.Write(override, "\ufeffCheck the licence.\r\n{{quote .Task}}\r\n")
	w.loop().Run().OK()
	brief := w.file(w.rev, 1, "brief.md")
	assert.Assert(t, cmp.Contains(brief, "\nCheck the licence.\n```text\nDo the work.\n```\n"))
	assert.Assert(t, cmp.Contains(brief, "[VERDICT: NOT PASS]"))
}

func TestArbiterSeesNoNames(t *testing.T) {
	w := newTeam(t, rig.Jobs{"fix": "answer '[REBUT: rev]' 'maker says that rev misread the review.'"},
		rig.Jobs{"review": "reject 'maker forgot a case.'"})
	judge := w.Create(rig.Spec{
		Name: "judge", Role: "planner", Jobs: rig.Jobs{"arbitrate": "answer '[ARBITRATION: CREATOR]'"},
	})
	printed := w.ends(w.loop("--json").Run(), 0, "approved")
	brief := w.file(judge, 1, "brief.md")
	assert.Assert(t, cmp.Contains(brief, "the creator says that the reviewer misread the review."))
	assert.Assert(t, !strings.Contains(brief, "maker"))
	assert.Assert(t, cmp.Contains(w.Read(printed.Reports+"/summary.md"), "withdrawn by the arbiter"))
}
