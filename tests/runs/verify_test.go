package runs

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestFailingVerifyReachesNoReviewer(t *testing.T) {
	w := newTeam(t, nil, nil)
	w.ends(w.loop("--verify", "echo 'want 3, got' 4; false", "--json").Run(), 1, "rejected")
	w.kinds(w.maker, "implement fix fix")
	w.kinds(w.rev, "")
	assert.Assert(t, cmp.Contains(w.file(w.maker, 2, "brief.md"), "want 3, got 4"))
	w.ends(w.resume("--json").Run(), 1, "rejected")
}

func TestVerifyRunsOncePerTreeAndReviewersGetItsLog(t *testing.T) {
	w := newTeam(t, nil, nil)
	printed := w.ends(w.loop("--verify", "echo ran | tee -a "+w.Dir+"/runs; grep -q fix work.txt", "--json").Run(), 0,
		"approved")
	assert.Equal(t, printed.Rounds, 1)
	assert.Equal(t, w.Read(w.Dir+"/runs"), "ran\nran\n")
	assert.Equal(t, w.file(w.rev, 1, "verify.log"), "ran\n")
}

func TestFixThatBreaksVerifyIsNotApproved(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "reject"})
	w.ends(w.loop("--verify", "! grep -q fix work.txt", "--json").Run(), 1, "rejected")
	w.kinds(w.rev, "review")
}

func TestVerifyThatEditsTheTree(t *testing.T) {
	w := newTeam(t, nil, nil)
	w.loop("--verify", "echo formatted >style.txt").Run().OK()
	assert.Assert(t, cmp.Contains(w.file(w.rev, 1, "changes.diff"), "style.txt"))

	w.ends(w.loop("--verify", "echo again >>test.log", "--json").Run().Says("test.log", "--exclude"), 1, "tree_changed")
	w.ends(w.resume("--exclude", "*.log", "--json").Run(), 0, "approved")
}

func TestHangingVerifyEndsWithItsChildren(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{
		"timeout": 0, "SIGTERM": syscall.SIGTERM, "SIGKILL": syscall.SIGKILL,
	} {
		t.Run(name, func(t *testing.T) {
			w := newTeam(t, nil, nil)
			timeout := map[bool]string{true: "5", false: "600"}[signal == 0]
			run := w.loop("--max-loop", "1", "--timeout", timeout, "--verify",
				"trap '' TERM; sleep 600 & echo $! >"+w.Dir+"/new; mv "+w.Dir+"/new "+w.Dir+"/child; wait").Start()
			w.Until("verify has a child", func() bool { return w.Exists(w.Dir + "/child") })
			child, err := strconv.Atoi(strings.TrimSpace(w.Read(w.Dir + "/child")))
			assert.NilError(t, err)
			if signal != 0 {
				run.Signal(signal)
			}
			assert.Assert(t, run.Wait().Code != 0)
			w.Until("the child is gone", func() bool { return !rig.Alive(child) })
			w.kinds(w.rev, "")
		})
	}
}

func TestEmptyDiffIsNeverApproved(t *testing.T) {
	w := newTeam(t, rig.Jobs{"implement#1": "answer 'Nothing to do.'", "fix": "rm work.txt; answer Undone."},
		rig.Jobs{"review#1": "reject"})
	w.Write("mine.txt", "The user's own edit.\n")
	w.ends(w.loop("--json").Run().Says("empty"), 1, "stalled")
	w.kinds(w.rev, "")
	w.ends(w.resume("--json").Run().Says("empty"), 1, "stalled")
	w.kinds(w.maker, "implement implement fix")
	assert.Assert(t, !strings.Contains(w.file(w.rev, 1, "changes.diff"), "mine.txt"))
}
