package runs

import (
	"encoding/json"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const checkpoint = ".mam/loop-checkpoint.json"

type team struct {
	*rig.World
	t          *testing.T
	maker, rev *rig.Agent
}

// newTeam starts a creator and a reviewer.
func newTeam(t *testing.T, maker, rev rig.Jobs) team {
	t.Helper()
	t.Parallel()
	w := rig.New(t)
	return team{
		w, t, w.Create(rig.Spec{Name: "maker", Role: "creator", Jobs: maker}),
		w.Create(rig.Spec{Name: "rev", Jobs: rev}),
	}
}

func (w team) loop(flags ...string) *rig.Command {
	return w.Mam(append([]string{"loop", "--task", "Do the work."}, flags...)...)
}

func (w team) resume(flags ...string) *rig.Command {
	return w.Mam(append([]string{"loop", "--resume"}, flags...)...)
}

// kinds wants an agent's jobs to have been of these kinds, in order.
func (w team) kinds(a *rig.Agent, want string) {
	w.t.Helper()
	var kinds []string
	for _, job := range a.Jobs() {
		kinds = append(kinds, job.Kind)
	}
	assert.Equal(w.t, strings.Join(kinds, " "), want, a.Name)
}

// file is a file of an agent's nth job.
func (w team) file(a *rig.Agent, n int, name string) string {
	return w.Read(w.JobFile(a.Job(n).ID, name))
}

type result struct {
	Run, Outcome, Reports string
	Rounds                int
}

// ends wants the exit code and the outcome of a command with --json.
func (w team) ends(ran rig.Result, code int, outcome string) (printed result) {
	w.t.Helper()
	assert.NilError(w.t, json.Unmarshal([]byte(ran.Exits(code).Stdout), &printed), ran)
	assert.Equal(w.t, printed.Outcome, outcome, ran)
	return printed
}
