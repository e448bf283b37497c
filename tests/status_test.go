package tests

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestStatusWithoutAgents(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	before := w.Fingerprint()
	assert.Equal(t, strings.TrimSpace(w.Wrapper("status.sh", "--json").Run().OK().Stdout), `{"sessions":[]}`)
	w.Wrapper("status.sh").Run().OK()
	assert.DeepEqual(t, w.Fingerprint(), before)
	assert.Equal(t, w.Mux.ServerPID(w), 0)
}

func TestStatusShowsEachStateAndChangesNothing(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		w.Create(rig.Spec{Name: "idle"})
		job := w.Create(rig.Spec{Name: "working", Jobs: rig.Jobs{"*": "hang"}}).Detach()
		blocked := w.Create(signalling("blocked", rig.Script{Jobs: rig.Jobs{"*": "ask 'make deploy'"}}))
		blocked.Detach()
		blocked.Shows("make deploy")
		blocked.Becomes("blocked")
		dead := w.Create(signalling("dead", rig.Script{}))
		w.Must(syscall.Kill(dead.Launch().PID, syscall.SIGKILL))
		w.Until("the agent is gone", func() bool { return !rig.Alive(dead.Launch().PID) })

		before := w.Fingerprint()
		sessions := w.Sessions()
		assert.Assert(t, cmp.Len(sessions, 4))
		for _, session := range sessions {
			assert.Check(t, cmp.Equal(session.State, session.Name))
			assert.Check(t, cmp.Equal(session.Status, "running"))
			assert.Check(t, cmp.Equal(session.Drift != "", session.Name == "dead"), session.Name)
		}
		assert.Equal(t, w.Session("working").Job, job)
		w.Wrapper("status.sh").Run().OK().Says("DRIFT", w.Session("dead").Drift)
		assert.DeepEqual(t, w.Fingerprint(), before)

		var raw struct{ Sessions []map[string]any }
		w.Mam("status", "--json").Run().JSON(&raw)
		for _, key := range strings.Fields(
			"name agent role status state drift conversation_id mux server label job pane") {
			assert.Check(t, cmp.Contains(slices.Collect(maps.Keys(raw.Sessions[0])), key))
		}
	})
}

func TestAttachShowsTheAgentsPane(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.On(rig.Tmux{}))
	w.Create(rig.Spec{Name: "rev-2"})
	a := w.Create(rig.Spec{Name: "rev"})
	w.Create(rig.Spec{Name: "newest"})
	// A second server stands in for the person's terminal.
	terminal := func(args ...string) rig.Result {
		return w.Command("tmux", append([]string{"-L", "terminal"}, args...)...).Run().OK()
	}
	terminal("new-session", "-d", w.Programs.Mam, "attach", "rev")
	w.Until("the person sees the agent", func() bool {
		return strings.Contains(terminal("capture-pane", "-p").Stdout, "scripted agent rev\n")
	})
	terminal("send-keys", "hello", "Enter")
	w.Until("the agent hears the person", func() bool { return slices.Equal(a.Lines(), []string{"hello"}) })
}
