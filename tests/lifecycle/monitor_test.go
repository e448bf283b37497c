package lifecycle

import (
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func monitor(w *rig.World, flags ...string) *rig.Command { return w.Wrapper("reconcile.sh", flags...) }

// diff maps each agent of a pass to its drift, with "+" after what was mended.
func diff(pass rig.Result) map[string]string {
	var printed struct {
		Drift []struct{ Session, Drift, Change string }
	}
	pass.OK().JSON(&printed)
	found := map[string]string{}
	for _, entry := range printed.Drift {
		if found[entry.Session] += entry.Drift; entry.Change != "" {
			found[entry.Session] += "+"
		}
	}
	return found
}

func TestMonitorReportsThenMendsEachKindOfDrift(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	dead, cleared, late, sound := resident(w, "dead"), resident(w, "cleared"), resident(w, "late"), resident(w, "sound")
	overdue := w.Create(rig.Spec{Name: "overdue", Jobs: rig.Jobs{"task": "hang"}})
	lateID, soundRow := late.ID(), sound.Row()
	lastID, clearedID := moveOn(w, dead, "/clear"), moveOn(w, cleared, "/clear")
	late.EditRow(func(row rig.Fields) { row["conversation_id"] = "" })
	assert.NilError(t, syscall.Kill(dead.Launch().PID, syscall.SIGKILL))
	job := overdue.Detach("--timeout", "600")
	w.UseUpTimeout(job)

	wantUnchanged(t, w, func() {
		monitor(w, "--once", "--dry-run").Run().OK().Says("dead: agent_gone; not changed")
		assert.DeepEqual(t, diff(monitor(w, "--dry-run", "--emit-diff").Run()),
			map[string]string{
				"dead": "agent_gone", "cleared": "id_changed", "late": "id_changed", "overdue": "job_deadline_timeout",
			})
	})
	assert.DeepEqual(t, diff(monitor(w, "--once", "--emit-diff").Run()),
		map[string]string{
			"dead": "agent_gone+", "cleared": "id_changed+", "late": "id_changed+", "overdue": "job_deadline_timeout+",
		})

	assert.DeepEqual(t, []any{
		dead.Row()["status"], dead.ID(), cleared.ID(), late.ID(),
	}, []any{"stopped", lastID, clearedID, lateID})
	assert.Equal(t, w.Job(job).Ending(), "error deadline_timeout")
	assert.DeepEqual(t, sound.Row(), soundRow)
	assert.Assert(t, cmp.Len(w.Mux.Panes(w), 4))
	monitor(w, "--once").Run().OK().Says("no drift")
}

func TestMonitorWatchesUntilItsTimeoutOrASignal(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := resident(w, "maker")
	watching := monitor(w).Start()
	id := moveOn(w, a, "/clear")
	watching.Prints(id)
	w.Mux.ClosePane(w, a.Status().Pane.ID)
	watching.Prints("running -> stopped")
	watching.Signal(syscall.SIGTERM)
	watching.Wait().Exits(143)

	quiet := monitor(w, "--timeout", "0.3", "--emit-diff").Run().OK()
	assert.Assert(t, quiet.Took >= 300*time.Millisecond && quiet.Stdout == "", quiet)
	monitor(w, "--timeout", "soon").Run().Exits(2)
}

func TestMonitorOutlivesARowThatGoesDuringItsPass(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.On(rig.Tmux{}))
	a := w.Create(rig.Spec{Name: "rev"})
	w.Reboot()
	w.Write(w.Tmp+"/empty", "version: 1\nsessions: []\n")
	w.Intercept("tmux", "cp "+w.Tmp+"/empty "+w.Path(rig.RegistryFile), "")
	monitor(w, "--once").Run().OK()
	assert.Assert(t, a.Row() == nil)
}
