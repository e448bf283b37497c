package lifecycle

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestResumeKeepsTheConversationAndTheSettings(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker", "--model", "small", "--trust", "--server", "side", "--", "--extra", "a b;")
	before, launched := a.Row(), a.Launch()
	wantUnchanged(t, w, func() {
		a.Resume().Run().OK().Says("already running")
		w.Mam("resume").Run().Exits(2)
		w.Mam("resume", "--all", "--session", "maker").Run().Exits(2)
		w.Mam("resume", "--session", "nobody").Run().Exits(1).Says("maker")
	})
	a.Stop().Run().OK()

	both := []*rig.Process{
		a.Resume().With("CLAUDE_CONFIG_DIR=" + w.Tmp).Start(),
		w.Wrapper("resume_session.sh", "--session", "maker").In(".agents").Start(),
	}
	assert.Assert(t, cmp.Contains(both[0].Wait().OK().Stdout+both[1].Wait().OK().Stdout, "maker: resumed"))

	wantResumed(t, a, before["conversation_id"].(string))
	assert.DeepEqual(t, a.Launch().Args[1:], launched.Args[1:])
	assert.Equal(t, a.Launch().Dir, launched.Dir)
	after := a.Row()
	after["pane"] = before["pane"]
	assert.DeepEqual(t, after, before)
	a.Submit("Work.").Run().OK()
	assert.Assert(t, cmp.Contains(contents(w)[a.ID()], a.Job(2).ID))
}

func TestResumeAllAfterTheServerIsGone(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		busy, paused, purged := resident(w, "busy"), resident(w, "paused"), w.Create(rig.Spec{Name: "purged"})
		unused, custom := w.Create(rig.Spec{Name: "unused", Kind: "claude"}), w.Create(rig.Spec{Name: "custom"})
		paused.Stop().Run().OK()
		purged.Purge().Run().OK()
		busy.SetJobs(rig.Jobs{"task#1": "signal working; hang"})
		job := busy.Detach()
		w.Await("working")
		ids := map[*rig.Agent]string{busy: busy.ID(), paused: paused.ID(), unused: unused.ID(), custom: custom.ID()}
		w.Reboot()
		assert.NilError(t, os.RemoveAll(fmt.Sprint(w.Dir, "/tmux-", os.Getuid()))) // a reboot empties /tmp

		var resumed struct{ Sessions []rig.Session }
		w.Wrapper("resume_session.sh", "--all", "--json").Run().OK().Says("unused had no conversation").JSON(&resumed)

		assert.Assert(t, cmp.Len(resumed.Sessions, 4))
		assert.Equal(t, w.Job(job).Ending(), "error agent_exited")
		wantResumed(t, busy, ids[busy])
		wantResumed(t, paused, ids[paused])
		assert.Assert(t, slices.Contains(custom.Launch().Env, "MAM_CONVERSATION_ID="+ids[custom]))
		for a, id := range ids {
			assert.Assert(t, a.ID() == id && len(a.Live()) == 1, a.Name)
			a.Submit("Work.").Run().OK()
		}
		assert.Assert(t, cmp.Len(purged.Live(), 0))
	})
}

func TestLongWhatWasNotResumedIsNotReportedAsResumed(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("sub/file", "")
	lost, forgetful, homeless, sound := resident(w, "lost"), resident(w, "forgetful"), resident(w, "homeless",
		"--workspace", "sub"), resident(w, "sound")
	ids := map[*rig.Agent]string{lost: lost.ID(), forgetful: forgetful.ID(), homeless: homeless.ID()}
	w.Reboot()
	assert.NilError(t, os.Remove(w.Transcripts()[lost.ID()]))
	assert.NilError(t, os.RemoveAll(w.Path("sub")))
	forgetful.Script.Forgetful = true
	forgetful.SetJobs(nil)

	result := w.Mam("resume", "--all").Run().Exits(1).
		Says(ids[lost]+" of lost no longer exists", ids[forgetful]+" was not resumed", "workspace of homeless is gone")

	assert.Assert(t, cmp.Regexp(`\Asound: resumed.*\n\z`, result.Stdout))
	wantResumed(t, sound, sound.ID())
	for a, id := range ids {
		assert.Assert(t, a.ID() == id && a.Row()["status"] == "stopped" && len(a.Live()) == 0, a.Name)
	}
	assert.Assert(t, cmp.Len(w.Mux.Panes(w), 1))
	lost.Purge().Run().OK()
	lost.Create().Run().OK()
}

func TestResumeStopsAtADialog(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	id := a.ID()
	a.Stop().Run().OK()
	a.Script.StartDialog = "Select login method"
	a.SetJobs(nil)
	a.Resume().Run().Exits(7).Says("login", "attach")
	a.Resume().Run().Exits(7).Says("login")
	assert.Assert(t, cmp.Len(a.Log(script.DialogKey), 0))
	a.Type("y")
	a.Becomes("idle")
	a.Resume().Run().OK()
	wantResumed(t, a, id)
}

func resolve(w *rig.World, workspace, kind string, flags ...string) string {
	w.T.Helper()
	return w.Wrapper("resolve_session_id.sh", append(flags, "--workspace", workspace, "--agent", kind)...).Run().OK().
		Stdout
}

func TestResolveGivesTheOneIDOrAnEmptyLine(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("sub/file", "")
	w.Link("linked-root", w.Repo)
	storePersonsConversation(w)
	assert.Equal(t, resolve(w, ".", "claude"), "\n")
	a, below := resident(w, "maker"), resident(w, "below", "--workspace", "sub")
	id := moveOn(w, a, "/clear")
	wantUnchanged(t, w, func() {
		assert.Equal(t, resolve(w, w.Bin+"/linked-root/", "claude"), id+"\n")
		assert.Equal(t, resolve(w, "sub", "claude-code"), below.ID()+"\n")
		assert.Equal(t, resolve(w, ".", "codex"), "\n")
		w.Wrapper("resolve_session_id.sh", "--workspace", ".").Run().Exits(2).Says("--agent")
		w.Wrapper("resolve_session_id.sh", "--workspace", "missing", "--agent", "claude").Run().Exits(2).Says("missing")
	})
	a.Stop().Run().OK()
	second := resident(w, "second")
	assert.Equal(t, resolve(w, ".", "claude"), "\n")
	assert.Equal(t, resolve(w, ".", "claude", "--session", "maker"), id+"\n")
	second.Purge().Run().OK()
	assert.Equal(t, resolve(w, ".", "claude"), id+"\n")
	a.EditRow(func(row rig.Fields) { row["conversation_id"] = "$(touch owned)" })
	assert.Equal(t, resolve(w, ".", "claude"), "\n")
}
