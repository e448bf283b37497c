package tests

import (
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestStoppingAnExitedAgentSparesItsNamesake(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		longer, gone := w.Create(rig.Spec{Name: "rev-2"}), w.Create(rig.Spec{Name: "rev"})
		before := longer.Status()
		w.Mux.ClosePane(w, gone.Status().Pane.ID)
		gone.Becomes("dead")
		w.Mam("stop", "--session", "rev").Run().OK()
		assert.Equal(t, longer.Status(), before)
		longer.Submit("Work.").Run().OK()
		gotEachLineOnce(t, w, longer)
	})
}

func TestReusedPaneIDIsLeftAlone(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		old := w.Create(rig.Spec{Name: "old"})
		pane := old.Status().Pane.ID
		w.Reboot()
		heir := w.Create(rig.Spec{Name: "heir"})
		if w.Mux.Name() == "tmux" {
			assert.Equal(t, heir.Status().Pane.ID, pane)
		}
		old.Submit("Work.").Run().Exits(1)
		w.Mam("stop", "--session", "old").Run().OK()
		heir.Submit("Work.").Run().OK()
		gotEachLineOnce(t, w, heir)
	})
}

func TestUsersConfigLocaleAndHands(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.On(rig.Tmux{}), rig.RepoAt("저장소"))
	w.Setenv("LANG", "")
	w.Setenv("LC_ALL", "C")
	w.Write(w.Home+"/.tmux.conf", "set -s exit-empty off\nset -g destroy-unattached on\nset -g base-index 1\n"+
		"set -g pane-base-index 1\nset -g default-command false\nset -g synchronize-panes on\n")
	w.Tmux("start-server").Run().OK()
	a := w.Create(signalling("일꾼", rig.Script{Suggestion: "Try this"}))
	pane := a.Status().Pane.ID
	for _, hands := range [][]string{
		{"split-window", "-b", "-t", pane, "cat >" + w.Dir + "/split"},
		{"resize-window", "-t", pane, "-x", "60", "-y", "60"},
		{"rename-session", "-t", pane, "mine"},
		{"copy-mode", "-u", "-t", pane},
	} {
		w.Tmux(hands...).Run().OK()
		assert.Equal(t, a.Status().State+a.Status().Drift, "idle", hands[0])
		a.Submit("Work.").Run().OK()
	}
	gotEachLineOnce(t, w, a)
	assert.Equal(t, w.Read(w.Dir+"/split"), "")
	w.Mam("stop", "--session", a.Name).Run().OK()
	assert.Assert(t, cmp.Len(w.Mux.Panes(w), 1), "the person's own pane stays")
}

func TestLongHungServerIsNotADeadTeam(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := w.Create(rig.Spec{Name: "worker"})
		before, server := w.Fingerprint(), w.Mux.ServerPID(w)
		w.Must(syscall.Kill(server, syscall.SIGSTOP))
		status, monitor := w.Mam("status").Start(), w.Mam("monitor", "--once").Start()
		results := []rig.Result{status.Wait(), monitor.Wait()}
		w.Must(syscall.Kill(server, syscall.SIGCONT))
		for _, result := range results {
			result.Exits(1).Says("not answer")
		}
		assert.DeepEqual(t, w.Fingerprint(), before)
		a.Submit("Work.").Run().OK()
	})
}

func TestChoiceOfServer(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.On(rig.Tmux{}))
	w.Create(rig.Spec{Name: "default"})
	w.Create(rig.Spec{Name: "flag", Flags: []string{"--tmux-server", "by-flag"}})
	w.Agent(rig.Spec{Name: "variable"}).Create().With("TMUX_SERVER_NAME=by-variable").Run().OK()
	w.Create(rig.Spec{Name: "host", Flags: []string{"--server", "sat-in"}, Jobs: rig.Jobs{
		"*": `"$MAM_BIN" create --session guest --agent custom --role reviewer --command scripted-agent --no-onboard ` +
			`&& default`,
	}}).Submit("Work.").Run().OK()

	for name, server := range map[string]string{
		"default": "mam", "flag": "by-flag", "variable": "by-variable", "guest": "sat-in",
	} {
		assert.Equal(t, w.Session(name).Server, server)
		w.Command("tmux", "-L", server, "has-session", "-t", "="+name).Run().OK()
	}
	// The row keeps the socket, so the agent is found from a shell that would look elsewhere.
	w.Mam("job", "submit", "--agent-session", "flag", "--prompt", "Work.").With("TMUX_TMPDIR=" + w.Tmp).Run().OK()
}
