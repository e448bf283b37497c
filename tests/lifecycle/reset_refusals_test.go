package lifecycle

import (
	"fmt"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func wantRefused(t *testing.T, w *rig.World, phrases ...string) {
	t.Helper()
	wantUnchanged(t, w, func() {
		resetTeam(w).Run().Exits(6).Says(phrases...)
		w.Mam("reset", "--yes").Run().Exits(6).Says(phrases...)
	})
}

func withLib(w *rig.World, lines string) *rig.Command {
	return w.Command("bash", "-c", ". .agents/skills/lib.sh; "+lines)
}

func TestLongPreflightPrintsEveryCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.On(rig.Tmux{}))
	a, b := resident(w, "maker"), resident(w, "second")
	sound := w.Read(rig.RegistryFile)
	for cause, edit := range map[string]func(rig.Fields){
		"second has no role":     func(row rig.Fields) { delete(row, "role") },
		"second has no agent":    func(row rig.Fields) { delete(row, "agent") },
		"editor":                 func(row rig.Fields) { row["agent"] = "editor" },
		"also belongs to maker":  func(row rig.Fields) { row["conversation_id"] = a.ID() },
		"cannot start second: ":  func(row rig.Fields) { row["settings"].(rig.Fields)["command"] = "uninstalled" },
		`unknown permissions "x`: func(row rig.Fields) { row["settings"].(rig.Fields)["permissions"] = "x" },
	} {
		b.EditRow(edit)
		wantRefused(t, w, cause, rig.RegistryFile)
		w.Write(rig.RegistryFile, sound)
	}

	w.Write(w.Tmp+"/slow/git", "#!/bin/sh\necho cloning >&2\nexec sleep 600\n")
	update := w.Wrapper("update.sh", "--restart", "--from", "file:///slow").With("PATH=" + w.Tmp + "/slow:" + w.Bin).
		Start()
	update.Prints("cloning")
	wantRefused(t, w, "an update is under way; try again")
	end(update)

	loop := withLib(w, "mam_acquire_loop_lock loop; echo locked; exec sleep 600").Start()
	loop.Prints("locked")
	wantRefused(t, w, "a loop is running", "mam loop stop")

	a.SetJobs(rig.Jobs{
		"task": `await go; .agents/skills/*-reset/scripts/reset.sh --yes; echo "exit $?"; signal tried; hang`,
	})
	job := a.Detach()
	b.EditRow(func(row rig.Fields) { delete(row, "role") })
	w.Signal("go")
	w.Await("tried")
	for _, cause := range []string{
		"exit 6", "the caller, maker, is itself a target", "a loop is running", job, "second has no role",
	} {
		assert.Check(t, cmp.Contains(a.Output(), cause))
	}
	end(loop)
	w.Write(rig.RegistryFile, sound)
	wantRefused(t, w, "mam job cancel "+job)
	w.Wrapper("reset.sh", "--dry-run").Run().OK().Says("maker", job)
	assert.Assert(t, len(a.Log(script.Started))+len(b.Log(script.Started)) == 2)
}

func TestResetAsksFirst(t *testing.T) {
	t.Parallel()
	for name, reset := range map[string]func(*rig.World) *rig.Command{
		"wrapper": func(w *rig.World) *rig.Command { return w.Wrapper("reset.sh") },
		"binary":  func(w *rig.World) *rig.Command { return w.Mam("reset") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			a := resident(w, "maker")
			a.Becomes("idle")
			old := a.ID()
			ask := func() (*rig.Process, func(string)) {
				asking, press := reset(w).StartAtKeyboard()
				asking.Prints("[y/N]")
				asking.Prints(old)
				return asking, press
			}
			wantUnchanged(t, w, func() {
				reset(w).Input("y\n").Run().Exits(3).Says("maker", "--yes")
				asking, press := ask()
				press("\n")
				asking.Wait().Exits(3)
				asking, _ = ask()
				asking.Signal(syscall.SIGINT)
				asking.Wait().Exits(130)
			})
			asking, press := ask()
			// The lock is held from before the question, and update admission is not.
			w.Agent(rig.Spec{Name: "unlisted"}).Create().Run().Exits(6).Says("a reset is running")
			w.Mam("update", "--restart", "--from", w.Checkout).Run().Exits(6).Says("a reset is running")
			press("y\n")
			asking.Wait().OK()
			wantRenewed(t, w, a, old)
		})
	}
}

func TestNothingElseStartsDuringAReset(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a, rev, paused := resident(w, "maker"), w.Create(rig.Spec{Name: "rev"}), w.Create(rig.Spec{Name: "paused"})
	paused.Stop().Run().OK()
	old := a.ID()
	a.SetJobs(rig.Jobs{"onboard": "signal onboarding; await go; default"})
	reset := resetTeam(w).Start()
	w.Await("onboarding")
	jobs, rows := len(w.Jobs()), w.Read(rig.RegistryFile)

	for _, command := range []*rig.Command{
		w.Wrapper("run_loop.sh", "--task", "Fix it."), w.Mam("loop", "--task", "Fix it."), w.Mam("review"),
		w.Wrapper("update.sh", "--restart", "--from", w.Checkout), resetTeam(w), w.Mam("reset", "--yes"),
		rev.Submit("Work."), rev.Submit("Work.", "--detach"), paused.Resume(), w.Agent(rig.Spec{Name: "new"}).Create(),
	} {
		command.Run().Exits(6).Says(fmt.Sprintf("a reset is running (pid %d)", reset.PID))
	}

	assert.Assert(t, len(w.Jobs()) == jobs && w.Read(rig.RegistryFile) == rows)
	w.Signal("go")
	reset.Wait().OK()
	wantRenewed(t, w, a, old)
}
