package lifecycle

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestStopAsksTheAgentToExitAndKeepsItsConversation(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := resident(w, "maker")
		id := a.ID()
		a.EditRow(func(row rig.Fields) { row["conversation_id"] = "" })
		a.Becomes("idle")
		stored := contents(w)
		a.Stop("--agent", "codex").Run().Exits(1).Says("is a claude agent")
		w.Mam("stop").Run().Exits(2).Says("--session")

		w.Wrapper("stop_session.sh", "--session", "maker", "--agent", "claude-code", "--reason", "lunch: back at 2").
			Run().OK().Says("maker is stopped")

		row := a.Row()
		assert.DeepEqual(t, []any{
			row["status"], row["stop_reason"], row["conversation_id"],
		}, []any{"stopped", "lunch: back at 2", id})
		assert.Equal(t, a.Log(script.Exited)[0].Text, "prompt_input_exit")
		assert.Assert(t, len(a.Live())+len(w.Mux.Panes(w)) == 0)
		wantGone(t, w, stored)
		wantUnchanged(t, w, func() { a.Stop().Run().OK() })
	})
}

func TestStopEndsWhatTheAgentStartedAndNothingElse(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	stranger, neighbour := outsider(w, "--session-id", personsID(w)), resident(w, "neighbour")
	// Each ignores SIGHUP and SIGTERM. One has lost its parent, and one its environment.
	w.Write(w.Bin+"/stubborn", "#!/bin/sh\ntrap '' HUP TERM\necho $$ >>"+w.Tmp+"/pids\n"+
		"(sleep 3600 & echo $! >>"+w.Tmp+"/pids)\n"+
		"env -i "+w.Bin+"/sleep 3600 & echo $! >>"+w.Tmp+"/pids\necho ready\nwait\n")
	w.Mam("create", "--session", "stubborn", "--agent", "custom", "--role", "creator", "--command", "exec stubborn",
		"--no-onboard").Run().OK()
	w.Until("its children run", func() bool {
		return w.Exists(w.Tmp+"/pids") && len(strings.Fields(w.Read(w.Tmp+"/pids"))) == 3
	})

	took := w.Mam("stop", "--session", "stubborn").Run().OK().Took

	grace := map[string]time.Duration{
		"tmux": 8 * time.Second, "herdr": 3 * time.Second,
	} // herdr kills as the pane closes
	assert.Assert(t, took >= grace[w.Mux.Name()], "it had only %s to end by itself", took)
	for word := range strings.FieldsSeq(w.Read(w.Tmp + "/pids")) {
		pid, _ := strconv.Atoi(word)
		assert.Check(t, !rig.Alive(pid), pid)
	}
	assert.Assert(t, stranger.Running())
	assert.Assert(t, cmp.Len(neighbour.Live(), 1))
}

func TestAgentMayPurgeItself(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		const purge = `"$MAM_BIN" stop --session "$MAM_SESSION" --purge-conversation --yes`
		for name, snippet := range map[string]string{
			"plain": purge, "group-leader": "bash -c 'set -m; " + purge + " & wait'",
		} {
			a := resident(w, name)
			a.SetJobs(rig.Jobs{script.Chat: snippet})
			a.Type("Leave.\r")
			w.Until(name+" is purged", func() bool { return a.Row()["status"] == "terminated" })
			assert.Assert(t, len(a.Live())+len(w.Transcripts()) == 0)
		}
	})
}

func TestProcessThatReusesAnAgentsPIDLives(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	w.Reboot()
	stranger := w.Command("sleep", "3600").Start()
	a.EditRow(func(row rig.Fields) { row["pane"].(rig.Fields)["pid"] = stranger.PID })
	assert.Equal(t, a.Status().State, "dead")
	a.Purge().Run().OK()
	assert.Assert(t, stranger.Running())
}

func TestProcessThatReusesAKilledLoopsPIDLives(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Create(rig.Spec{
		Name: "maker", Role: "creator", Jobs: rig.Jobs{
			"implement#1": "signal working; await killed; default; signal finished",
		},
	})
	w.Create(rig.Spec{Name: "rev"})
	loop := w.Wrapper("run_loop.sh", "--task", "Fix it.").Start()
	w.Await("working")
	loop.Signal(syscall.SIGKILL)
	loop.Wait()
	w.Signal("killed")
	w.Await("finished")
	stranger := w.Command("sleep", "3600").Start()
	marker := w.Read(".mam/loop-guard-active")
	assert.Assert(t, cmp.Contains(marker, fmt.Sprint(`"pid": `, loop.PID)))
	w.Write(".mam/loop-guard-active",
		strings.Replace(marker, fmt.Sprint(`"pid": `, loop.PID), fmt.Sprint(`"pid": `, stranger.PID), 1))

	w.Mam("loop", "stop").Run()
	w.Wrapper("run_loop.sh", "--task", "Fix it again.").Run().OK()

	assert.Assert(t, stranger.Running())
}
