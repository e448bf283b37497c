//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

// fromNothing is what a new user types, and checks the run's tokens against the model's own count.
func (w *world) fromNothing() (ended outcome) {
	w.t.Helper()
	w.Mam("install", w.Repo).Run().OK()
	mam := w.Path(".mam/bin/mam")
	w.Command(mam, "up", "--trust").Run().OK().Says("The team is up")
	w.Command(mam, "loop", "--task", task, "--json").Run().OK().JSON(&ended)
	w.Command(mam, "report", "--check").Run().OK()

	var report struct{ Tokens struct{ Total int64 } }
	w.Command(mam, "report", "--json").Run().OK().JSON(&report)
	assert.Equal(w.t, report.Tokens.Total, w.model.Tokens())
	assert.Equal(w.t, w.idleTurns(), 0)
	assert.Equal(w.t, w.protocolRequests("implement"), 1)
	w.wantTokensAsReported()
	return ended
}

func TestUpProposesATeamThatApprovesAChange(t *testing.T) {
	w := newProject(t, rig.Bare())
	w.wantApprovedOnSecondTry(w.fromNothing())
	assert.DeepEqual(t, w.jobsOf("creator-claude"), []string{"implement turn_ended", "fix turn_ended"})
	assert.DeepEqual(t, w.jobsOf("reviewer-codex"), []string{"review turn_ended", "review turn_ended"})
}

func TestVerifyCommandRaisesNoPrompt(t *testing.T) {
	t.Parallel()
	for i, creator := range pair {
		t.Run(creator.kind+" creates", func(t *testing.T) {
			w := newProject(t, rig.Bare())
			w.writeTeam(testCommand,
				"name: maker, role: creator, kind: "+creator.kind, "name: rev, role: reviewer, kind: "+pair[1-i].kind)
			w.model.Use(working(func(j job) work {
				planned := fixOnSecondTry(w.Repo)(j)
				if j.session == "maker" {
					planned.steps = append(planned.steps, model.Reply{Shell: testCommand})
				}
				return planned
			}))

			assert.Equal(t, w.fromNothing().Outcome, "approved")
			assert.Equal(t, w.Read("answer.txt"), "42\n")
			// The failing command sends the first try back before any reviewer sees it.
			assert.DeepEqual(t, append(w.jobsOf("maker"), w.jobsOf("rev")...),
				[]string{"implement turn_ended", "fix turn_ended", "review turn_ended"})
			assert.Assert(t, slices.ContainsFunc(w.model.Exchanges(), func(e model.Exchange) bool {
				j := readJob(e.Request)
				return j.kind == "fix" && strings.Contains(strings.Join(j.results, ""), "CHECK-OK")
			}), "the creator could not run the command")
			w.wantNoPrompts()
		})
	}
}
