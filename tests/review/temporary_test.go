package review

import (
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func (w world) wantGone(agent *rig.Agent) {
	w.t.Helper()
	assert.Check(w.t, !rig.Alive(agent.Launch().PID))
	for _, session := range w.Sessions() {
		assert.Check(w.t, session.Name != agent.Name)
	}
}

func TestWithNeedsNoSetUp(t *testing.T) {
	w := emptyWorld(t, rig.Bare())
	w.rev = w.withClaude("temporary-claude", rig.Jobs{"review": judge})
	w.commit(".mam.yaml", "loop: {verify: touch "+w.Dir+"/ran}\n", "Bring a team file along")
	w.Write("sub/a.txt", "BAD\n")
	status := w.Git("status", "--porcelain", "--untracked-files=all")
	w.review().Exits(1).Says("`mam review --with claude`")
	w.review("--with", "claude,nobody").Exits(2).Says(`unknown agent "nobody"`)
	w.review("--with", "codex").Exits(1).Says("codex is not on the PATH", "--with claude")
	w.review("--with", "claude", "nowhere").Exits(1).Says("no branch")
	assert.Check(t, cmp.Len(w.rev.Log(script.Started), 0))

	w.Mam("review", "--with", "claude").In("sub").Run().Exits(1).Says("It is bad.", "not trusted it")
	assert.Check(t, cmp.Len(w.Jobs(), 1), "an onboarding turn was spent")
	assert.Check(t, !strings.HasPrefix(w.rev.Launch().Dir, w.Repo))
	w.wantGone(w.rev)
	w.Write("sub/a.txt", "good\n")
	w.review("--with", "Claude,claude").OK()
	assert.Check(t, cmp.Contains(w.shown(w.rev, "brief.md"), "It is bad."))
	w.review("--with", "claude").OK().Says("--again")
	assert.Check(t, cmp.Len(w.rev.Log(script.Started), 2))
	assert.Equal(t, w.Git("status", "--porcelain", "--untracked-files=all"), status)
	assert.Check(t, !w.Exists(w.Dir+"/ran"))
}

func TestLongAnInterruptedReviewLeavesNothingBehind(t *testing.T) {
	w := emptyWorld(t)
	w.rev = w.withClaude("temporary-claude", rig.Jobs{"review": `signal "review-$(cat ` + w.Dir + `/try)"; hang`})
	w.commit("a.txt", "good\n", "Work")
	w.review("HEAD").Exits(6).Says("mam up", "`mam review --with claude`")
	begin := func(try string) *rig.Process {
		w.Write(w.Dir+"/try", try)
		review := w.Mam("review", "--with", "claude", "HEAD").Start()
		w.Await("review-" + try)
		return review
	}
	killed := begin("1")
	killed.Signal(syscall.SIGKILL)
	killed.Wait()
	orphan := w.rev.Launch().PID
	w.review("HEAD").Exits(6).Says("no reviewer is running")

	interrupted := begin("2")
	assert.Check(t, !rig.Alive(orphan))
	interrupted.Signal(syscall.SIGINT)
	interrupted.Wait().Exits(130)
	w.wantGone(w.rev)
	w.wantNoCheckout(1)

	w.rev.Script.Start = "signal starting; hang"
	w.rev.SetJobs(nil)
	starting := w.Mam("review", "--with", "claude", "HEAD").Start()
	w.Await("starting")
	starting.Signal(syscall.SIGINT)
	starting.Wait().Exits(130)
	assert.Check(t, cmp.Len(w.Sessions(), 0))
	assert.Check(t, cmp.Len(w.Mux.Panes(w.World), 0))
	w.wantNoCheckout(1)
}

func TestLongAStandInTakesOver(t *testing.T) {
	w := emptyWorld(t)
	w.rev = w.withClaude("rev", rig.Jobs{
		"review#1": "reject '[FINDING: blocking] work.txt:1 It hits the rate limit.'",
		"review":   "stop_failure rate_limit",
	})
	maker := w.Agent(rig.Spec{Name: "maker", Jobs: rig.Jobs{"implement#1": "stop_failure authentication_failed"}})
	second, secondMaker := w.Agent(rig.Spec{Name: "rev-stand-in"}), w.Agent(rig.Spec{Name: "maker-stand-in"})
	w.up("agents:\n- {name: maker, kind: claude, role: creator, fallback: {kind: custom, command: AGENT}}\n" +
		"- {name: rev, kind: claude, role: reviewer, focus: Locks., model: first, " +
		"fallback: {kind: claude, model: spare}}\n")

	w.Mam("loop", "--task", "Work.").Run().OK().
		Says("approved in round 2", "custom stood in for maker; claude with spare stood in for rev", "lost its login")
	assert.Check(t, cmp.Len(w.reviews(second), 1), "the objection of round 1 must not bring the stand-in in")
	assert.Check(t, cmp.Len(secondMaker.Jobs(), 2))
	assert.Check(t, cmp.Len(maker.Jobs(), 1))
	for _, words := range []string{"You stand in for rev", "Locks.", "It hits the rate limit. (F1 of rev, open)"} {
		assert.Check(t, cmp.Contains(w.shown(second, "brief.md"), words))
	}
	assert.Check(t, cmp.Contains(strings.Join(second.Launch().Args, " "), "--model=spare"))
	w.wantGone(second)
	w.wantGone(secondMaker)

	second.SetJobs(rig.Jobs{"review": "stop_failure rate_limit"})
	w.Mam("loop", "--task", "More.").Run().Exits(7).Says("neither the agent nor its stand-in")
	w.rev.SetJobs(nil)
	resumed := w.Mam("loop", "--resume").Run().OK()
	assert.Check(t, !strings.Contains(resumed.Stdout, "stood in"))

	second.Script.Start = "echo It is broken; false"
	second.SetJobs(nil)
	w.rev.SetJobs(rig.Jobs{"review#5": "stop_failure rate_limit"})
	w.review("--again", "--wait-limit", "200ms").OK().Says("usage limit")
	w.rev.SetJobs(rig.Jobs{"review": "stop_failure rate_limit"})
	w.review("--again").Exits(7).Says("It is broken")
}

func TestLongAStandInForALoginDialogStaysOutOfAStrangersTree(t *testing.T) {
	w := emptyWorld(t)
	w.rev = w.withClaude("rev", nil)
	w.rev.Script.StartDialog = "Select login method"
	w.rev.SetJobs(nil)
	second := w.Agent(rig.Spec{Name: "rev-stand-in", Jobs: rig.Jobs{"review": "pwd >" + w.Dir + "/folder; pass"}})
	w.Write(".mam.yaml", "agents:\n- {name: rev, kind: claude, role: reviewer, fallback: {kind: claude, model: b}}\n")
	w.Commit("Add the team")
	w.Mam("up", "--trust").Run().Exits(7).Says("login")
	w.commit("a.txt", "good\n", "A stranger's commit")

	w.review("HEAD").OK().Says("lost its login", "stood in for rev")
	assert.Check(t, strings.HasSuffix(w.Read(w.Dir+"/folder"), "/reviewers\n"))
	w.wantGone(second)
}
