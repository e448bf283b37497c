package tests

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/herdrstandin"
	"multi-agent-mux/tests/rig"
)

func onHerdr(t *testing.T) *rig.World {
	t.Parallel()
	return rig.New(t, rig.On(rig.Herdr{}))
}

// places lists where each agent is, by the registry.
func places(w *rig.World) (found []string) {
	for _, s := range w.Sessions() {
		found = append(found, strings.Join([]string{s.Name, s.Status, s.Mux, s.Server, s.Label + s.Drift}, " "))
	}
	return found
}

// scatteredTeam has agents on tmux and on two herdr servers, each the only pane of its workspace.
func scatteredTeam(w *rig.World) []*rig.Agent {
	rig.Tmux{}.Setup(w)
	w.Setenv("MAM_MUX", "")
	onTmux := w.Agent(rig.Spec{Name: "c", Kind: "claude", Flags: []string{"--label", "third"}})
	team := []*rig.Agent{
		w.Create(rig.Spec{Name: "a", Kind: "claude", Flags: []string{"--label", "우리 팀"}}),
		w.Create(rig.Spec{Name: "b", Flags: []string{"--herdr-server", "other", "--label", "2"}}),
		onTmux,
	}
	onTmux.Create().With("MAM_MUX=tmux").Run().OK()
	return team
}

var scatteredPlaces = []string{"a running herdr mam 우리 팀", "b running herdr other 2", "c running tmux mam third"}

func TestOneRegistryHoldsBothMultiplexersAndSeveralServers(t *testing.T) {
	w := onHerdr(t)
	team := scatteredTeam(w)
	assert.DeepEqual(t, places(w), scatteredPlaces)
	assert.Equal(t, team[0].Status().Pane.ID, team[1].Status().Pane.ID, "the servers give out the same IDs")

	w.Mam("stop", "--session", "b").Run().OK()
	assert.Assert(t, cmp.Len(w.Herdr("other").Snapshot().Panes, 0))
	w.Mam("resume", "--all").With("MAM_MUX=tmux", "XDG_CONFIG_HOME="+w.Tmp).Run().OK()
	assert.DeepEqual(t, places(w), scatteredPlaces)
	for _, agent := range team {
		agent.Submit("Work.").Run().OK()
		assert.Assert(t, cmp.Len(agent.Lines(), 1))
	}
}

func TestHerdrShowsLongAndKoreanNames(t *testing.T) {
	w := onHerdr(t)
	names := []string{"검토자", strings.Repeat("long-", 12) + "reviewer"}
	w.Create(rig.Spec{Name: names[0]}).Submit("Work.").Run().OK()
	w.Create(rig.Spec{Name: names[1], Kind: "claude"}).Submit("Work.").Run().OK()
	agents := w.Herdr("mam").Snapshot().Agents
	assert.Assert(t, cmp.Len(agents, 2))
	for i, agent := range agents {
		assert.Equal(t, agent.DisplayAgent, names[i])
		assert.Assert(t, cmp.Regexp(`^[a-z][a-z0-9_-]{0,31}$`, agent.Name))
	}
}

func TestAgentMadeFromAHerdrPaneJoinsThatServerWithAPaneOfItsOwn(t *testing.T) {
	w := onHerdr(t)
	child := w.Agent(rig.Spec{Name: "child"})
	create := `"$MAM_BIN" create ` + strings.Join(child.CreateFlags(), " ")
	w.Create(rig.Spec{
		Name: "parent", Jobs: rig.Jobs{"task": create + " && default"}, Flags: []string{"--server", "other"},
	}).Submit("Work.").Run().OK()
	assert.Equal(t, child.Status().Server, "other")
	assert.Assert(t, cmp.Contains(child.Launch().Env, "HERDR_PANE_ID="+child.Status().Pane.ID))
}

func TestHerdrThatIsTooOldChangesNothing(t *testing.T) {
	w := onHerdr(t)
	w.Create(rig.Spec{Name: "rev"})
	w.Herdr("mam").Stop()
	w.StartHerdr("mam", herdrstandin.ProtocolVariable+"=19")
	team := w.Read(".mam/agent-sessions.yaml")
	for _, command := range []*rig.Command{
		w.Agent(rig.Spec{Name: "new"}).Create(), w.Mam("monitor", "--once"), w.Mam("resume", "--all"),
		w.Mam("stop", "--session", "rev"),
	} {
		command.Run().Exits(1).Says("too old", "install herdr 0.8.2 or later")
		assert.Equal(t, w.Read(".mam/agent-sessions.yaml"), team)
	}
}

func TestLongHerdrThatHangsIsAnErrorAndNoDeadTeam(t *testing.T) {
	w := onHerdr(t)
	rev := w.Create(rig.Spec{Name: "rev"})
	team, server := w.Read(".mam/agent-sessions.yaml"), w.Mux.ServerPID(w)
	w.Must(syscall.Kill(server, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(server, syscall.SIGCONT) }()
	for _, command := range []*rig.Process{
		w.Mam("monitor", "--timeout", "60").Start(), w.Agent(rig.Spec{Name: "new"}).Create().Start(),
	} {
		command.Wait().Exits(1).Says("does not answer")
	}
	w.Must(syscall.Kill(server, syscall.SIGCONT))
	assert.Equal(t, w.Read(".mam/agent-sessions.yaml"), team)
	rev.Submit("Work.").Run().OK()
}

func TestHerdrsIdleCompletesNoJob(t *testing.T) {
	w := onHerdr(t)
	// The report is there and the turn is not over, when the agent draws a screen that herdr does not know.
	const turn = `report Early.; signal began; await redraw; printf '\033]2;plain\007\033[2J' >/dev/tty; ` +
		`await exit; die`
	rev := w.Create(rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{"task": turn}})
	herdrSees := func(states ...string) {
		w.Herdr("mam").Call("agent.wait", herdrstandin.Object{"target": rev.Status().Pane.ID, "until": states})
	}
	herdrSees("idle", "done")
	submit := rev.Submit("Work.").Start()
	w.Await("began")
	herdrSees("working")
	submit.Outlasts(time.Second)
	w.Signal("redraw")
	evidence := w.JobFile(rev.Job(1).ID, "evidence.ndjson")
	w.Until("herdr's word is on record", func() bool { return strings.Contains(w.Read(evidence), "pane_at_rest") })
	submit.Outlasts(time.Second)

	w.Signal("exit")
	submit.Wait().Exits(1)
	assert.Equal(t, rev.Job(1).Ending(), "error agent_exited")
}
