package tests

import (
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestDialogAtStartIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		spec := signalling("worker", rig.Script{StartDialog: "Yes, I trust this folder"})
		spec.Onboard = true
		a := w.Agent(spec)
		a.Create().Run().Exits(7).Says("trust", w.Mux.Name())
		assert.Equal(t, a.Status().State, "blocked")
		a.Submit("Work.").With("MAM_BLOCKED_WAIT_S=1").Run().Exits(7).Says("trust")
		assert.Assert(t, cmp.Len(a.Log(script.DialogKey), 0))

		a.Type("y")
		a.Becomes("idle")
		a.Submit("Work.").Run().OK()
	})
}

func TestLateDialogGetsNoKey(t *testing.T) {
	t.Parallel()
	_, a := signallingWorld(t, "dialog 'Update available'; default")
	a.Submit("Work.").Run().OK()
	a.Becomes("blocked")
	submit := a.Submit("Work.").Start()
	submit.Prints("permission_required")
	assert.Assert(t, cmp.Len(a.Log(script.DialogKey), 0))
	a.Type("y")
	submit.Wait().OK().Says("Finished task 2.")
}

func TestPermissionPromptLeavesTheJobOpen(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "ask 'make deploy'; default")
	attachTo := a.Row()["pane"].(rig.Fields)[map[string]string{"tmux": "id", "herdr": "mark"}[w.Mux.Name()]].(string)
	a.Submit("Work.").With("MAM_BLOCKED_WAIT_S=1").Run().Exits(7).Says("permission_required", attachTo)
	job := a.Job(1)
	assert.Equal(t, job.Status, "running")
	assert.Assert(t, slices.Contains(w.Events(job.ID), "permission_required"))
	assert.Equal(t, a.Status().State, "blocked")
	assert.Assert(t, cmp.Len(a.Log(script.DialogKey), 0))

	a.Type("\r")
	w.WaitJob(job.ID).Run().OK().Says("Finished task 1.")
}

func TestErrorSignalEndsTheJobWithoutARetry(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "default")
	for i, c := range []struct {
		signal, reason string
		exit           int
	}{{"rate_limit", "rate_limit", 7}, {"authentication_failed", "auth", 7}, {"server_error", "agent_error", 1}} {
		a.SetJobs(rig.Jobs{"*": "report draft; stop_failure " + c.signal})
		a.Submit("Work.").Run().Exits(c.exit).Says(c.reason)
		assert.Equal(t, a.Job(i+1).Ending(), "error "+c.reason)
	}
	a.SetJobs(rig.Jobs{
		"*": "say 'API Error: 429 Rate limit exceeded. Please run /login'; report 'Rate limit exceeded'",
	})
	a.Submit("Work.").Run().OK()
	gotEachLineOnce(t, w, a)
}

func TestAgentThatCannotStartLeavesNothing(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		broken := rig.Script{Start: "echo 'config.toml: bad key'; exit 3"}
		for cause, create := range map[string]*rig.Command{
			"claude": w.Mam("create", "--agent", "claude", "--role", "creator"),
			"no-such-program": w.Mam("create", "--agent", "custom", "--role", "creator", "--command",
				"no-such-program"),
			"config.toml": w.Agent(signalling("signalling", broken)).Create(),
			"bad key":     w.Agent(rig.Spec{Name: "silent", Script: broken, Onboard: true}).Create(),
		} {
			create.Run().Exits(1).Says(cause)
			assert.Check(t, cmp.Len(w.Sessions(), 0), cause)
			assert.Check(t, cmp.Len(w.Mux.Panes(w), 0), cause)
		}
	})
}
