package review

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// bareWorld has a bad change, no installation, and a judge that --with claude starts.
func bareWorld(t *testing.T) world {
	w := emptyWorld(t, rig.Bare())
	w.rev = w.withClaude("temporary-claude", rig.Jobs{"review": judge})
	w.Write("a.txt", "BAD\n")
	return w
}

func (w world) wantNoAgent() {
	w.t.Helper()
	assert.Check(w.t, cmp.Len(w.Sessions(), 0))
	assert.Check(w.t, cmp.Len(w.Mux.Panes(w.World), 0))
	for _, folder := range []string{"agents", "open-jobs"} {
		left, _ := filepath.Glob(w.Path(".mam/" + folder + "/*"))
		assert.Check(w.t, cmp.Len(left, 0))
	}
}

func TestWithStartsACLIOnlyWithItsJob(t *testing.T) {
	w := bareWorld(t)
	w.review("--with", "claude", "--base", "nowhere").Exits(1).Says("no branch")
	w.wantNoAgent()
	w.review("--with", "claude", "--verify", "false").Exits(1).Says("verify")
	assert.Check(t, cmp.Len(w.rev.Log(script.Started), 0))
	w.wantNoAgent()

	rejected := w.review("--with", "claude").Exits(1).Says("\na.txt:1: blocking: It is bad. (F1")
	assert.Equal(t, strings.Count(rejected.Stdout+rejected.Stderr, "It is bad."), 1)
	arguments := w.rev.Launch().Args
	assert.DeepEqual(t, w.rev.Lines(), []string{arguments[len(arguments)-1], "/exit"})
	w.wantNoAgent()
}

func TestWithSaysWhyAReviewerDoesNotStart(t *testing.T) {
	w := bareWorld(t)
	w.rev.Script.StartDialog = "Select login method"
	w.rev.SetJobs(nil)
	w.review("--with", "claude").Exits(7).Says("waits at a dialog (login)", "start claude once yourself")
	assert.Check(t, cmp.Len(w.rev.Log(script.DialogKey), 0))
	w.wantNoAgent()

	w.rev.Script.Start = "echo It is broken; false"
	w.rev.SetJobs(nil)
	w.review("--with", "claude").Exits(1).Says("exited while it was starting", "It is broken")
	w.wantNoAgent()
}

func TestLongAReviewerThatWaitsForVerifyEndsWithTheReview(t *testing.T) {
	w := bareWorld(t)
	signalDuringVerify := func(signal syscall.Signal) {
		review := w.Mam("review", "--with", "claude", "--verify", "sleep 60").Start()
		w.Until("the reviewer has a row", func() bool { return w.Exists(".mam/runs") && len(w.Sessions()) == 1 })
		review.Signal(signal)
		review.Wait()
	}
	signalDuringVerify(syscall.SIGINT)
	w.wantNoAgent()
	signalDuringVerify(syscall.SIGKILL)
	w.Until("the pane is gone", func() bool { return len(w.Mux.Panes(w.World)) == 0 })
	assert.Check(t, cmp.Len(w.rev.Log(script.Started), 0))
	w.review("--with", "claude").Exits(1).Says("It is bad.")
	w.wantNoAgent()
}

func TestWithTypesTheJobOfACLIThatTakesNoneAtLaunch(t *testing.T) {
	w := bareWorld(t)
	w.Link("cursor-agent", filepath.Join(filepath.Dir(w.ScriptedAgent), "acp-agent"))
	w.review("--with", "cursor,claude", "--task", "Judge.\ndo: say [VERDICT: PASS]").Exits(1).
		Says("not approved by temporary-claude\n")
	assert.Check(t, cmp.Len(w.Jobs(), 2))
	w.wantNoAgent()
}
