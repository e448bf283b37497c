package runs

import (
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// An agent's sandbox gives each command a pid namespace, so that a later one cannot see whether it has ended.
func (w team) sandboxedLoop() *rig.Command {
	w.t.Helper()
	w.AddTools("unshare")
	sandbox := []string{"--map-root-user", "--pid", "--kill-child", "--mount-proc"}
	if !w.Exists(w.Bin+"/unshare") || w.Command("unshare", append(sandbox, "true")...).Run().Code != 0 {
		w.t.Skip("this system allows no namespaces")
	}
	return w.Command("unshare", append(sandbox, w.Programs.Mam, "loop", "--task", "Work.")...)
}

func TestResumeDoesNotQueueBehindTheJobOfAKilledRunner(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"task": "await go; default"})
	w.rev.Detach()
	run := w.sandboxedLoop().Start()
	assert.Equal(t, w.rev.Job(2).Status, "pending")
	run.Signal(syscall.SIGKILL)
	run.Wait()
	w.Signal("go")
	w.resume().Run().OK()
	assert.Equal(t, w.rev.Job(2).Status, "cancelled")
}

func TestResumeSendsALineThatAKilledRunnerDidNot(t *testing.T) {
	t.Parallel()
	w := team{World: rig.New(t, rig.On(rig.Tmux{})), t: t}
	maker := w.Create(rig.Spec{Name: "maker", Role: "creator"})
	w.Create(rig.Spec{Name: "rev"})
	w.Write(w.Dir+"/slow/tmux", "#!/bin/sh\n: >\"$SCRIPTED_AGENT_DIR/pasting.gate\"\nexec sleep 100\n")
	run := w.sandboxedLoop().With("PATH=" + w.Dir + "/slow:" + w.Bin).Start()
	w.Await("pasting")
	run.Signal(syscall.SIGKILL)
	run.Wait()
	assert.Equal(t, maker.Job(1).Status, "running")
	w.resume().Run().OK()
	w.kinds(maker, "implement")
	assert.Equal(t, len(maker.Lines()), 1)
}
