package tests

import (
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/herdrstandin"
	"multi-agent-mux/tests/rig"
)

func TestResetKeepsEachAgentsServerAndLabel(t *testing.T) {
	w := onHerdr(t)
	team := scatteredTeam(w)
	before := w.Sessions()
	w.Wrapper("reset.sh", "--yes").With("MAM_MUX=tmux", "HERDR_SERVER_NAME=elsewhere", "XDG_CONFIG_HOME="+w.Tmp).Run().
		OK()
	assert.DeepEqual(t, places(w), scatteredPlaces)
	for i, agent := range team {
		assert.Assert(t, agent.ID() != before[i].ConversationID)
	}
	// Each workspace went with its last pane, and was made again.
	for server, label := range map[string]string{"mam": "우리 팀", "other": "2"} {
		found := w.Herdr(server).Snapshot()
		assert.Assert(t, len(found.Panes) == 1 && len(found.Workspaces) == 1, "%+v", found)
		assert.Equal(t, found.Workspaces[0].Label, label)
	}
}

func TestResetThatStartsHerdrLeavesNoCopyOfTheOldAgent(t *testing.T) {
	r := newRestart(t)
	r.Wrapper("reset.sh", "--yes").Run().OK()
	assert.DeepEqual(t, r.Mux.Panes(r.World), []string{r.rev.Status().Pane.ID})
	assert.Assert(t, cmp.Len(r.bare.Live(), 0))
	assert.Equal(t, r.Transcripts()[r.before.ConversationID], "")
}

// herdrsVariables is all that a program knows of the pane if it is no descendant of the agent and has none of MAM's
// variables.
func herdrsVariables(a *rig.Agent) []string {
	return slices.DeleteFunc(a.Launch().Env, func(entry string) bool { return !strings.HasPrefix(entry, "HERDR_") })
}

func TestCallerIsKnownByHerdrsVariablesAlone(t *testing.T) {
	w := onHerdr(t)
	boss := w.Create(rig.Spec{Name: "boss", Jobs: rig.Jobs{"task": "hang"}})
	helper := w.Create(rig.Spec{Name: "helper", Flags: []string{"--server", "other"}})
	assert.Equal(t, boss.Status().Pane.ID, helper.Status().Pane.ID, "only the server tells the two apart")
	for _, caller := range []*rig.Agent{boss, helper} {
		w.Wrapper("reset.sh", "--yes").With(herdrsVariables(caller)...).Run().Exits(6).
			Says("the caller, " + caller.Name + ", is itself a target")
	}
	w.Wrapper("reset.sh", "--dry-run").With(append(herdrsVariables(boss), "HERDR_PANE_ID=w9:p9")...).Run().OK()

	parent := boss.Detach()
	helper.Submit("Help.").With(herdrsVariables(boss)...).Run().OK()
	assert.Equal(t, helper.Job(1).Parent, parent)
}

func TestLoopIsResumedAfterHerdrEndsInMidJob(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(herdrstandin.Server){
		"stopped": herdrstandin.Server.Stop, "killed": herdrstandin.Server.Crash,
	} {
		t.Run(name, func(t *testing.T) {
			w := eitherLoop{World: onHerdr(t), t: t}
			w.start(cast{"maker": nil})
			ann := w.Create(rig.Spec{
				Name: "ann", Kind: "claude",
				Jobs: rig.Jobs{"review#1": "signal began; hang", "review": "say '[VERDICT: PASS]'"},
			})
			loop := w.loop().Start()
			w.Await("began")
			team, where, id := w.Read(rig.RegistryFile), places(w.World), ann.ID()
			end(w.Herdr("mam"))
			loop.Wait().Exits(1).Says("agent_exited", "mam resume", "--resume")

			w.Wrapper("run_loop.sh", "--resume").Run().Exits(6).Says("mam resume")
			ann.Submit("Work.").Run().Exits(1).Says("mam resume")
			assert.Equal(t, ann.Status().State, "dead")
			assert.Equal(t, w.Read(rig.RegistryFile), team)
			assert.Assert(t, !w.Herdr("mam").Running())

			w.Mam("resume", "--all").Run().OK()
			w.Wrapper("run_loop.sh", "--resume").Run().OK().Says("approved in round 1")
			assert.DeepEqual(t, w.kinds(), jobKinds{"maker": "implement", "ann": "review review"})
			assert.DeepEqual(t, places(w.World), where)
			assert.Equal(t, ann.ID(), id)
			assert.Assert(t, cmp.Len(w.Mux.Panes(w.World), 2))
		})
	}
}
