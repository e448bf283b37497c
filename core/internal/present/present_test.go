package present_test

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/present"
	"multi-agent-mux/core/internal/runstore"
)

func TestARunThatIsNotApprovedKeepsItsCodeAndSaysHowToGoOn(t *testing.T) {
	ended := app.EndedRun{Next: "mam loop --resume 1", Result: runstore.Result{
		Outcome: loop.Rejected, Exit: 1, Cause: "rev objects", Reports: "/reports", Resumable: true,
	}}
	out := present.EndedRun(ended)
	assert.Equal(t, out.Exit, 1)
	assert.Equal(t, out.Text, "not approved (rejected)\nReports: /reports")
	assert.Equal(t, out.Notes[0], "mam: rev objects")
	assert.Check(t, cmp.Contains(out.Notes[1], "--max-loop N"))

	ended.Record.Parked = true
	assert.Equal(t, present.EndedRun(ended).Notes[1], "The run is parked. `mam loop --resume 1` brings it back.")
	assert.Equal(t, present.Landed(app.Landed{Review: &ended}, "/repo").Exit, 1)
}

func TestOneUnapprovedCommitFailsACheck(t *testing.T) {
	var approved, plain changes.TrailedCommit
	approved.Intact, plain.ID, plain.Subject = true, "abc", "Fix it"
	assert.Equal(t, present.CheckedCommits([]changes.TrailedCommit{approved}).Exit, 0)
	out := present.CheckedCommits([]changes.TrailedCommit{plain, approved})
	assert.Equal(t, out.Exit, 1)
	assert.Equal(t, out.Text,
		"abc has no MAM-Approved-Tree trailer: Fix it\ncommits that are the approved tree: 1 of 2")
}
