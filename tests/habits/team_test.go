package habits

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// team is a world with a creator and a reviewer, whose next jobs each test sets as it goes.
type team struct {
	*rig.World
	t          *testing.T
	maker, rev *rig.Agent
}

func newTeam(t *testing.T) team {
	t.Helper()
	w := rig.New(t)
	w.Write("a.txt", "one\n")
	w.Commit("Add a")
	return team{w, t, w.Create(rig.Spec{Name: "maker", Role: "creator"}), w.Create(rig.Spec{Name: "rev"})}
}

// inBothLoops runs a test once with the Go loop and once with the shell loop.
func inBothLoops(t *testing.T, test func(t *testing.T, w team)) {
	t.Parallel()
	for name, setting := range map[string]string{"go": "1", "shell": "0"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newTeam(t)
			w.Setenv("MAM_LOOP_PY", setting)
			test(t, w)
		})
	}
}

func (w team) sh(script string) rig.Result {
	w.t.Helper()
	return w.Command("sh", "-ec", script).Run().OK()
}

// loop is a run of one round, in which the creator runs a snippet and the reviewer another.
func (w team) loop(creator, reviewer string, flags ...string) *rig.Command {
	w.maker.SetJobs(rig.Jobs{"implement": creator + "\nanswer Done."})
	w.rev.SetJobs(rig.Jobs{"review": reviewer})
	return w.Wrapper("run_loop.sh", append([]string{"--task", "Work.", "--max-loop", "1"}, flags...)...)
}

// given reads a file of the reviewer's latest job.
func (w team) given(name string) string {
	w.t.Helper()
	return w.Read(w.JobFile(w.rev.Job(len(w.rev.Jobs())).ID, name))
}

// wantDiff wants the reviewer's latest diff to add exactly these lines.
func (w team) wantDiff(added ...string) {
	w.t.Helper()
	assert.DeepEqual(w.t, linesAfter("+", w.given("changes.diff")), added)
}

func (w team) wantBrief(phrases ...string) {
	w.t.Helper()
	for _, phrase := range phrases {
		assert.Check(w.t, cmp.Contains(w.given("brief.md"), phrase))
	}
}

// linesAfter lists the lines that a diff adds, for the sign "+", or removes, for "-".
func linesAfter(sign, diff string) (lines []string) {
	for line := range strings.Lines(diff) {
		if rest, found := strings.CutPrefix(line, sign); found && !strings.HasPrefix(rest, sign+sign+" ") {
			lines = append(lines, strings.TrimSuffix(rest, "\n"))
		}
	}
	return lines
}
