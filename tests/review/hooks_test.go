package review

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestLongCommitHook(t *testing.T) {
	w := newWorld(t)
	w.commit("sub/a.txt", "good\n", "Add a folder")
	for _, line := range []string{"mam review --staged", "mam review", "cd sub && mam review --staged"} {
		w.hook("pre-commit", line)
		w.Write("sub/a.txt", "BAD\n")
		w.git("commit", "-am", "All").In("sub").Run().Exits(1).Says("It is bad.")
		w.git("commit", "-m", "Only this", "a.txt").In("sub").Run().Exits(1).Says("It is bad.")
		w.Git("add", "sub")
		w.Write("sub/a.txt", "good "+line+"\n")
		w.git("commit", "-m", "Staged").In("sub").Run().Exits(1).Says("It is bad.")
		w.git("commit", "-am", "Mended").In("sub").Run().OK().Says("approved")
	}
	w.asks(0, func() { w.git("commit", "--amend", "-m", "Only the message").Run().OK().Says("no changes") })

	side := w.Dir + "/side"
	w.Git("worktree", "add", "-q", "-b", "side", side)
	w.Write(side+"/sub/a.txt", "BAD\n")
	w.git("commit", "-am", "Elsewhere").In(side).Run().Exits(1).Says("It is bad.")
	w.Write(side+"/sub/a.txt", "fine\n")
	w.git("commit", "-am", "Elsewhere").In(side).Run().OK()
	w.wantNoCheckout(2)

	w.Git("checkout", "-q", "--orphan", "first")
	w.Write("sub/a.txt", "BAD\n")
	w.git("commit", "-am", "A first commit").Run().Exits(1).Says("It is bad.")
	assert.Check(t, cmp.Contains(w.changed(), "README.md"))

	other := w.Dir + "/other"
	w.Git("init", "-q", other)
	w.Mam("review", "--staged").In(other).With("MAM_REAL_ROOT=" + w.Repo).Run().Exits(1).Says("MAM_REAL_ROOT")
}

func (w world) addRemote(name string) {
	w.Git("init", "-q", "--bare", w.Dir+"/"+name+".git")
	w.Git("remote", "add", name, w.Dir+"/"+name+".git")
	w.Git("push", "-q", "--no-verify", name, "main")
}

func TestLongPushHook(t *testing.T) {
	w := newWorld(t)
	w.addRemote("origin")
	w.addRemote("fork")
	w.Git("checkout", "-qb", "other")
	w.commit("a.txt", "BAD\n", "Spoil it")
	w.Git("tag", "-a", "-m", "A release", "v1")
	w.Git("push", "-q", "fork", "other")
	w.Git("checkout", "-q", "main")
	w.commit("b.txt", "good\n", "Improve it")
	w.Write("uncommitted.txt", "BAD\n")

	for _, line := range []string{
		"exec mam review --pre-push", `mam review --pre-push "$@"`, "mam review", "exec mam review --base origin/main",
		"cat >/dev/null; mam review --pre-push", "mam review --pre-push </dev/null",
	} {
		w.hook("pre-push", line)
		w.git("push", "-q", "origin", "other").Run().Exits(1).Says("refs/heads/other", "It is bad.")
		assert.Equal(t, w.changed(), "a.txt")
		w.asks(0, func() { w.git("push", "fork", "other").Run().OK().Says("no new commit") })
	}
	w.hook("pre-push", "exec mam review --pre-push")
	w.git("-c", "alias.ship=push", "ship", "origin", "v1").Run().Exits(1).Says("refs/tags/v1", "It is bad.")
	w.asks(2, func() { w.git("push", "origin", "main", "other").Run().Exits(1).Says("approved", "It is bad.") })
	assert.Check(t, !strings.Contains(w.Git("ls-remote", "origin"), strings.TrimSpace(w.Git("rev-parse", "other"))))

	w.asks(0, func() {
		w.git("push", "origin", "main", "main:refs/heads/copy").Run().OK().Says("--again")
		w.Git("tag", "v0")
		w.git("push", "origin", "v0", ":copy").With("MAM_DEBUG=1").Run().OK().Says("no new commit", "ls-remote")
		deletion := w.git("push", "origin", ":v0").With("MAM_DEBUG=1").Run().OK().Says("no new commit")
		assert.Check(t, !strings.Contains(deletion.Stderr, "ls-remote"))
		w.Git("commit", "-q", "--allow-empty", "-m", "Wake the build up")
		w.git("push", "origin", "main").Run().OK().Says("no changes")
	})

	w.Git("checkout", "-qb", "new")
	w.commit("sub/c.txt", "good\n", "Begin a branch")
	w.git("push", "-u", "origin", "HEAD").In("sub").Run().OK()
	assert.Equal(t, w.changed(), "sub/c.txt")
	w.commit("d.txt", "BAD\n", "Spoil it again")
	w.git("push").Run().Exits(1)
	assert.Equal(t, w.changed(), "d.txt")
	w.Mam("review", "--pre-push").Input("not a list\n").Run().Exits(1).Says("list of refs")
	w.wantNoCheckout(1)
}

func TestLongCommitsDuringARunDoNotWaitForItsLock(t *testing.T) {
	w := newWorld(t)
	maker := w.Create(rig.Spec{Name: "maker", Role: "creator", Jobs: rig.Jobs{
		"implement": "echo BAD >a.txt; git add a.txt; git commit -m Mine && signal committed; await go; answer Done.",
	}})
	w.hook("pre-commit", "exec mam review --staged")
	run := w.Mam("loop", "--task", "Work.", "--max-loop", "1").Start()
	w.Await("committed")
	assert.Check(t, cmp.Contains(maker.Output(), "approves nothing"))
	w.Write("mine.txt", "BAD\n")
	w.Git("add", "mine.txt")
	w.git("commit", "-m", "The user's").Run().Exits(1).Says("a loop is running")
	w.Git("rm", "-qf", "mine.txt")
	w.Signal("go")
	run.Wait().Exits(1)
	w.asks(1, func() { w.review("HEAD").Exits(1) })

	var approved struct{ Run string }
	maker.SetJobs(rig.Jobs{"implement": "echo good >a.txt; answer Done."})
	w.asks(1, func() { w.Mam("loop", "--commit", "Mend it.", "--json").Run().OK().JSON(&approved) })
	w.Mam("check", "HEAD").Run().OK()
	w.Write("a.txt", "not what was approved\n")
	w.git("commit", "-am", "Claim").With("MAM_COMMITTING_RUN=" + approved.Run).Run().Exits(1).Says("has not approved")
}

func TestLongAWorktreeRunPassesTheHooksAndHasAStandIn(t *testing.T) {
	w := emptyWorld(t)
	w.rev = w.withClaude("rev", nil)
	w.up("agents:\n- {name: maker, kind: custom, role: creator, command: AGENT}\n" +
		"- {name: rev, kind: claude, role: reviewer, fallback: {kind: custom, command: AGENT}}\n")
	w.addRemote("origin")
	w.hook("pre-commit", "exec mam review --staged")
	w.hook("pre-push", "exec mam review --pre-push")
	w.Agent(rig.Spec{Name: "rev@topic", Jobs: rig.Jobs{"review": "stop_failure rate_limit"}})
	w.Mam("loop", "--worktree", "topic", "Work.").Run().OK().Says("custom stood in for rev@topic")
	assert.Check(t, cmp.Len(w.Sessions(), 2))
	w.asks(0, func() { w.git("push", "origin", "topic").Run().OK().Says("--again") })
}

func TestLongAPushIsJudgedByWhatItBrings(t *testing.T) {
	w := newWorld(t)
	w.addRemote("origin")
	w.Git("-C", w.Dir+"/origin.git", "config", "receive.advertisePushOptions", "true")
	for i, line := range []string{"exec mam review --pre-push", "mam review --pre-push </dev/null"} {
		w.hook("pre-push", line)
		w.Git("checkout", "-qb", fmt.Sprint("theirs", i))
		w.commit("theirs.txt", fmt.Sprintln("good", i), "Begin a branch")
		w.Git("checkout", "-q", "main")
		w.commit("kept.txt", fmt.Sprintln(i), "Go on")
		w.Git("checkout", "-q", "-")
		w.git("commit", "-q", "--allow-empty", "-m", "Later").With("GIT_COMMITTER_DATE=2099-01-01T00:00:00Z").Run().OK()
		w.Git("push", "-q", "--no-verify", "origin", "main", "HEAD")
		w.Git("merge", "-q", "-s", "ours", "-m", "Drop what main has", "main")
		w.asks(1, func() { w.git("push", "-o", "x", "origin", "HEAD:main").Run().OK() })
		assert.Equal(t, w.changed(), "kept.txt theirs.txt")
		w.Git("checkout", "-qB", "main")
	}
	w.git("push", "origin", "main~:main").Run().Exits(1).Says("non-fast-forward")

	// A dry run that sends push options dies now and then, so it must leave out those of the settings too.
	w.Git("config", "push.pushOption", "from-settings")
	w.commit("kept.txt", "once more\n", "Go on")
	w.git("push", "-o", "x", "origin", "main").With("GIT_TRACE_PACKET=" + w.Dir + "/packets").Run().OK()
	assert.Equal(t, strings.Count(w.Read(w.Dir+"/packets"), "push> x\n"), 1)
	assert.Check(t, !strings.Contains(w.Read(w.Dir+"/packets"), "from-settings"))

	w.hook("pre-push", "exec mam review --pre-push")
	w.Git("checkout", "-qb", "gone")
	w.commit("a.txt", "BAD\n", "Spoil it")
	w.Git("push", "-q", "--no-verify", "origin", "gone")
	w.Git("-C", w.Dir+"/origin.git", "branch", "-D", "gone")
	w.git("push", "origin", "gone").Run().Exits(1).Says("It is bad.")

	w.Git("checkout", "-q", "main")
	w.Write("b.txt", "good\n")
	w.review().OK()
	w.commit("key.txt", "a secret\n", "Add a key")
	w.Git("rm", "-q", "key.txt")
	w.commit("b.txt", "good\n", "Take it out again")
	w.asks(1, func() { w.git("push", "origin", "main").Run().OK() })
	assert.Check(t, cmp.Contains(w.shown(w.rev, "brief.md"), "stay in the history: key.txt"))
}

func TestLongACommitMayRemoveRejectedWorkAndKeepsTheRunsResult(t *testing.T) {
	w := newWorld(t)
	w.Create(rig.Spec{Name: "maker", Role: "creator", Jobs: rig.Jobs{"implement": "echo BAD >a.txt; answer Done."}})
	w.Mam("loop", "--task", "Work.", "--max-loop", "1").Run().Exits(1)
	w.Git("add", "a.txt")
	w.Git("commit", "-qm", "Save it")
	w.hook("pre-commit", "exec mam review --staged")
	w.Git("rm", "-q", "a.txt")
	w.asks(0, func() { w.git("commit", "-m", "Take it out").Run().OK() })
	w.Write("b.txt", "good\n")
	w.Git("add", "b.txt")
	w.asks(1, func() { w.git("commit", "-m", "Something else").Run().OK() })
	w.Mam("loop", "wait").Run().Exits(1).Says("not approved by rev")
}
