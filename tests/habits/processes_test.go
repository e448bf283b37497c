package habits

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// Starting git is a third of a run's time. A count holds that steadily, as no clock on a busy machine can.
func TestARunStartsFewGitProcesses(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.Intercept("git", `[ -n "${MAM_SESSION-}" ] || echo "$*" >>"$HOME/git-calls"`, "")
	w.mend(":")
	calls := w.Read(w.Home + "/git-calls")
	// There are 27, and one more if the first snapshot is ready before git has named HEAD's tree.
	assert.Assert(t, strings.Count(calls, "\n") <= 28, calls)
}

// The search for ignored files walks the whole working tree, and only what a run has written is worth that.
func TestOnlyAReviewOfARunsEditsSearchesForIgnoredFiles(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.Intercept("git", `case "$*" in *--ignored*) touch "$HOME/searched";; esac`, "")
	w.Write("mine.txt", "good\n")
	w.Mam("review").Run().OK()
	assert.Assert(t, !w.Exists(w.Home+"/searched"))
	w.mend(":")
	assert.Assert(t, w.Exists(w.Home+"/searched"))
}
