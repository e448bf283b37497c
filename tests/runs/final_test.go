package runs

import (
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestTheFinalVerifyFollowsTheReviewsAndBelongsToTheApproval(t *testing.T) {
	w := newTeam(t, rig.Jobs{"fix#2": "touch mended; default"}, rig.Jobs{"review#1": "reject"})
	suite := "echo x >>" + w.Dir + "/runs; echo SLOW $((1 + 1)); test -e mended"
	flags := []string{"--verify", "echo QUICK", "--verify-final", suite}

	// It fails after the last round. The repair is reviewed in that round, and only then is the suite run again.
	printed := w.ends(w.loop(append(flags, "--max-loop", "2", "--json")...).Run(), 0, "approved")
	assert.Equal(t, printed.Rounds, 2)
	w.kinds(w.maker, "implement fix fix")
	w.kinds(w.rev, "review review review")
	assert.Equal(t, w.Read(w.Dir+"/runs"), "x\nx\n")
	assert.Check(t, cmp.Regexp(`(?s)final verify command fails.*test -e mended.*SLOW 2`,
		w.file(w.maker, 3, "brief.md")))
	assert.Check(t, cmp.Contains(w.file(w.maker, 3, "verify.log"), "SLOW 2"))
	assert.Equal(t, w.file(w.rev, 3, "verify.log"), "QUICK\n")
	assert.Check(t, cmp.Contains(w.file(w.rev, 3, "since-last-review.diff"), "mended"))
	assert.Check(t, cmp.Regexp("Final verify: .*mended` passed", w.Read(printed.Reports+"/summary.md")))

	w.Mam(append([]string{"review"}, flags...)...).Run().OK().Says("no agent was asked")
	w.Mam("review", "--verify", "echo QUICK", "--verify-final", "false").Run().Exits(1).
		Says("the final verify command has not passed")
	w.Mam("report", "--check").Run().Exits(1)
	w.loop(flags...).With("MAM_LOOP_PY=0").Run().Exits(1).Says("does not have --verify-final", "MAM_LOOP_PY=1")
}

func TestLongAFinalVerifyThatEditsHangsOrIsMissing(t *testing.T) {
	w := newTeam(t, nil, nil)
	w.loop("--verify-final", "echo formatted >style.txt").Run().OK().Says("during the final verify command (style.txt)")
	assert.Check(t, !strings.Contains(w.file(w.rev, 1, "changes.diff"), "style.txt"))
	assert.Check(t, cmp.Contains(w.file(w.rev, 2, "changes.diff"), "style.txt"))

	w.ends(w.loop("--verify-final", "echo again >>test.log", "--json").Run().Says("--exclude"), 1, "tree_changed")
	w.ends(w.resume("--exclude", "*.log", "--json").Run(), 0, "approved")

	// Neither a kill nor a wrong command makes anyone pay for the review again.
	reviews := len(w.rev.Jobs())
	run := w.loop("--max-loop", "1", "--verify-final", "touch "+w.Dir+"/began; sleep 600").Start()
	w.Until("the command runs", func() bool { return w.Exists(w.Dir + "/began") })
	w.Mam("loop", "wait", "--timeout", "0.01", "--json").Run().Exits(124).Says(`"verify_final"`)
	run.Signal(syscall.SIGKILL)
	run.Wait()
	w.Mam("report", "--check").Run().Exits(1)
	w.ends(w.resume("--verify-final", "no-such-program", "--json").Run().Says("could not be started"), 1, "failed")
	w.ends(w.resume("--verify-final", "false", "--json").Run(), 1, "rejected")
	w.ends(w.resume("--verify-final", "true", "--json").Run(), 0, "approved")
	assert.Equal(t, len(w.rev.Jobs()), reviews+1)
}
