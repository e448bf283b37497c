package team

import (
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestTheFileGivesDefaultsAndFlagsWin(t *testing.T) {
	w := newWorld(t, pair+"loop:\n  verify: test -s work.txt\n  exclude: ['*.log']\n"+
		"  max_loop: 5\n  max_tokens: 9_000\n  timeout: 10m\n")
	w.up().OK()
	assert.Assert(t, cmp.Contains(w.Read(w.maker.Launch().Args[3]), `"Bash(test -s work.txt)"`))

	options := w.recordOf(w.Wrapper("run_loop.sh", "--task", "Work.", "--json").Run().OK()).Options
	assert.Equal(t, options.Verify, "test -s work.txt")
	assert.DeepEqual(t, options.Exclude, []string{"*.log"})
	assert.DeepEqual(t, []int{options.MaxLoop, options.MaxTokens}, []int{5, 9000})
	assert.Equal(t, time.Duration(options.Timeout), 10*time.Minute)

	options = w.recordOf(w.loop("--json", "--verify", "true", "--exclude", "*.tmp", "--max-loop", "2", "--max-tokens",
		"0").Run().OK()).Options
	assert.Equal(t, options.Verify, "true")
	assert.DeepEqual(t, options.Exclude, []string{"*.log", "*.tmp"})
	assert.DeepEqual(t, []int{options.MaxLoop, options.MaxTokens}, []int{2, 0})

	w.Write("work.txt", "")
	w.Mam("review").Run().Exits(1).Says("verify command has not passed")
	w.Wrapper("run_loop.sh", "--task", "Work.").With("MAM_LOOP_PY=0").Run().Exits(1).
		Says("max_tokens, which .mam.yaml sets", "MAM_LOOP_PY=1")
}

func TestNeitherLoopDropsAReviewerOfTheFile(t *testing.T) {
	w := newWorld(t, pair+"  - {name: second, kind: claude, role: reviewer}\nloop: {max_loop: 1}\n")
	w.rev.SetJobs(rig.Jobs{"review": "reject"})
	w.up().OK()
	w.Mam("stop", "--session", "second").Run().OK()
	for _, choice := range []string{"MAM_LOOP_PY=1", "MAM_LOOP_PY=0"} {
		w.Wrapper("run_loop.sh", "--task", "Work.").With(choice).Run().Exits(6).Says("second is not running")
		w.Wrapper("run_loop.sh", "--task", "Work.", "--reviewer", "rev").With(choice).Run().Exits(1).
			Says("rejected", "round 1")
	}
	assert.Equal(t, len(w.rev.Jobs()), 3, "its onboarding, and one review for each loop")
}

func TestMaxTokensStopsARunResumably(t *testing.T) {
	// The scripted claude records 110 tokens for each turn, and a custom agent none.
	w := newWorld(t, pair+"loop: {max_tokens: 200}\n")
	w.rev.SetJobs(rig.Jobs{"review#1": "reject"})
	w.up().OK()
	w.loop().Run().Exits(7).Says("has used 220 tokens", "--resume --max-tokens")
	w.Mam("loop", "--resume").Run().Exits(7)
	assert.Equal(t, len(w.Jobs()), 1+3, "no job is sent past the limit")

	run := w.recordOf(w.Mam("loop", "--resume", "--max-tokens", "1000", "--json").Run().OK())
	assert.Equal(t, len(run.Jobs), 4, "no turn is paid for twice")
	for _, job := range run.Jobs {
		assert.DeepEqual(t, job.Tokens, map[string]*int{"maker": new(110)}[job.Agent])
	}
	assert.Assert(t, cmp.Contains(run.summary, "Tokens: at least 220"))
	assert.Assert(t, cmp.Regexp("(?m)^. `maker` .* 220 .$", run.summary))
	assert.Assert(t, cmp.Regexp("(?m)^. `rev` .* unknown .$", run.summary))
	listed := w.Mam("job", "list").Run().OK().Stdout
	assert.Assert(t, cmp.Regexp(`(?m) fix +maker .* 110$`, listed))
	assert.Assert(t, cmp.Regexp(`(?m) review +rev .* unknown$`, listed))
}

func TestReviewAsAPrePushHook(t *testing.T) {
	// The verify command uses a repository of its own, as test suites do. It must not get the one that git names to its
	// hook.
	w := newWorld(t, pair+`loop:
  verify: cd "$(mktemp -d)" && git init -q && git commit -q --allow-empty -m Scratch
`)
	w.rev.SetJobs(rig.Jobs{"review#1": "reject 'Not like this.'"})
	w.up().OK()
	remote := w.Dir + "/remote"
	w.Git("init", "-q", "--bare", remote)
	w.Git("remote", "add", "origin", remote)
	w.Git("push", "-q", "origin", "main")
	w.Write(".git/hooks/pre-push",
		"#!/bin/sh\necho \"$GIT_DIR\" >~/git-dir\nexec .mam/bin/mam review --base origin/main\n")
	w.Write("src/mine.txt", "Mine.\n")
	w.Commit("Mine")
	head := w.Git("rev-parse", "HEAD")
	push := func() rig.Result {
		return w.Command("git", "--git-dir=../.git", "--work-tree=..", "push", "origin", "main").In("src").Run()
	}

	push().Exits(1).Says("Not like this.")
	assert.Assert(t, strings.TrimSpace(w.Read(w.Home+"/git-dir")) != "")
	assert.Assert(t, w.Git("-C", remote, "rev-parse", "main") != head)
	push().OK()
	assert.Equal(t, w.Git("-C", remote, "rev-parse", "main"), head)
	assert.Equal(t, w.Git("rev-parse", "HEAD"), head)
	assert.Equal(t, w.Git("status", "--porcelain"), "")
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(w.rev.Job(3).ID, "changes.diff")), "+Mine."))

	// A linked worktree shares the hook. Its push is judged by its own tree, whatever the main one holds.
	w.Write(".git/hooks/pre-push", "#!/bin/sh\nexec "+w.Path(".mam/bin/mam")+" review --base origin/main\n")
	w.Write(".gitignore", "/trees\n")
	w.Git("worktree", "add", "-q", "trees/topic")
	w.Write("trees/topic/theirs.txt", "Theirs.\n")
	w.Git("-C", "trees/topic", "add", "-A")
	w.Git("-C", "trees/topic", "commit", "-qm", "Theirs")
	w.Git("-C", "trees/topic", "push", "origin", "topic")
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(w.rev.Job(4).ID, "changes.diff")), "+Theirs."))
}
