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
