package tests

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestTurnEndCompletesAJobWithAReport(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "report 'All there.'")
	assert.Equal(t, strings.TrimSpace(a.Submit("Work.").Run().OK().Stdout), "All there.")
	job := a.Job(1)
	assert.Equal(t, job.Ending(), "completed turn_ended")
	assert.DeepEqual(t, w.Events(job.ID), []string{"started", "completed"})
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(job.ID, "evidence.ndjson")), "turn_ended"))

	a.SetJobs(rig.Jobs{"*": "say '[REPORT]\nSaid, not written.'"})
	assert.Equal(t, strings.TrimSpace(a.Submit("Work.").Run().OK().Stdout), "Said, not written.")
	assert.Equal(t, w.Read(w.JobFile(a.Job(2).ID, "report.md")), "Said, not written.")
	// Its CLI was started by --command, and so without standing instructions.
	for i, told := range []bool{true, false} {
		assert.Equal(t, strings.Contains(w.Read(w.JobFile(a.Job(i+1).ID, "brief.md")), "You are "+a.Name), told)
	}
}

func TestFinalMessageIsTheReportOfAReadOnlyAgent(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(
		rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{"*": "report 'From a file.'; say 'From the message.'"}},
	)
	assert.Equal(t, strings.TrimSpace(a.Submit("Review.").Run().OK().Stdout), "From the message.")
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(a.Job(1).ID, "brief.md")), "final message"))
}

func TestAgentWithoutAReportIsRemindedOnce(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, `[ "$DELIVERY" = 1 ] || answer "$(grep -ci reminder "$BRIEF") note"`)
	a.Submit("Work.").Run().OK().Says("1 note")
	assert.DeepEqual(t, a.Lines(), []string{a.Lines()[0], a.Lines()[0]})

	a.SetJobs(rig.Jobs{"*": "report ' '; say 'I would rather chat.'"})
	a.Submit("Work.").Run().Exits(1).Says("no_report", "I would rather chat.")
	assert.Equal(t, w.Job(a.Job(2).ID).Ending(), "error no_report")
	assert.Assert(t, cmp.Len(a.Lines(), 4))
}

func TestAutocompleteHeldBack(t *testing.T) {
	t.Parallel()
	for mode, events := range map[string][]string{
		"shadow": {"started", "would_complete", "completed"},
		"off":    {"started", "completed"},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w, a := signallingWorld(t, "report ok; say '[REPORT] ok'")
			w.Write(".mam.env", "MAM_AUTOCOMPLETE="+mode+"\n")
			submit := a.Submit("Work.").Start()
			a.Logs(1, script.TurnEnded)
			id := a.Job(1).ID
			w.Until("the turn's end is noticed", func() bool {
				evidence, _ := os.ReadFile(w.JobFile(id, "evidence.ndjson"))
				return strings.Contains(string(evidence), "turn_ended") && len(w.Events(id)) == len(events)-1
			})
			submit.Outlasts(time.Second)
			assert.Assert(t, cmp.Contains(w.Read(w.JobFile(id, "brief.md")), " job done "+id))
			w.Mam("job", "done", id).Run().OK()
			submit.Wait().OK()
			assert.DeepEqual(t, w.Events(id), events)
		})
	}
}

func TestNoProcessHasToWatch(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "await go; report 'Unwatched.'")
	id := a.Detach()
	w.Signal("go")
	a.Becomes("idle")
	before := w.Fingerprint()
	assert.Equal(t, w.JobStatus(id).Status, "completed")
	assert.Equal(t, a.Status().Job, "")
	a.Submit("More.", "--dry-run").Run().OK()
	assert.DeepEqual(t, w.Fingerprint(), before)

	w.WaitJob(id).Run().OK().Says("Unwatched.")
	assert.Equal(t, w.Job(id).Status, "completed")
}

func TestBackgroundWorkKeepsTheJobOpen(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, `report early; background 'await go; echo late >edited' 'report late'`)
	submit := a.Submit("Work.").Start()
	a.Logs(1, script.TurnEnded)
	submit.Outlasts(3 * time.Second)
	assert.Equal(t, a.Status().State, "working")
	w.Signal("go")
	submit.Wait().OK().Says("late")
	assert.Assert(t, w.Exists("edited"))
}

func TestLongSilenceIsNeitherDoneNorFailed(t *testing.T) {
	t.Parallel()
	for kind, flags := range map[string][]string{"custom": nil, "claude": {"--idle-timeout", "1"}} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			w := rig.New(t)
			a := w.Create(
				rig.Spec{
					Name: "worker",
					Kind: kind,
					Role: "creator",
					Jobs: rig.Jobs{"*": "report draft; signal began; await built; answer built"},
				},
			)
			submit := a.Submit("Build.", flags...).Start()
			w.Await("began")
			submit.Outlasts(6 * time.Second)
			w.Signal("built")
			submit.Wait().OK().Says("built")
			gotEachLineOnce(t, w, a)
		})
	}
}

func TestEarlierTurnsDoNotEndALaterJob(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	a := w.Create(
		rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{"task#1": "say first", "task#2": "sleep 3; say second"}},
	)
	a.Submit("Review.").Run().OK().Says("first")
	assert.Equal(t, strings.TrimSpace(a.Submit("Review.").Run().OK().Stdout), "second")
}

func TestOthersTurnsDoNotEndAJob(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "report draft; signal began; await go; report final")
	submit := a.Submit("Work.").Start()
	w.Await("began")
	stopHook := claudeSettings(w, a).Hooks["Stop"][0].Hooks[0].Command
	for _, whose := range []string{
		`"session_id":"` + a.Status().ConversationID + `","agent_id":"a sub-agent"`,
		`"session_id":"11111111-2222-4333-8444-555555555555"`,
	} {
		w.Command("sh", "-c", stopHook).Input(`{"hook_event_name":"Stop",` + whose + `}`).Run().OK()
	}
	submit.Outlasts(time.Second)
	w.Signal("go")
	submit.Wait().OK().Says("final")
}

func TestEscapeInterruptsTheJob(t *testing.T) {
	t.Parallel()
	rig.EachMux(t, func(t *testing.T, w *rig.World) {
		a := w.Create(signalling("worker", rig.Script{Jobs: rig.Jobs{"task#1": "report draft; signal began; hang"}}))
		submit := a.Submit("Work.").Start()
		w.Await("began")
		a.Type("\x1b")
		submit.Wait().Exits(1).Says("interrupted")
		assert.Equal(t, a.Job(1).Ending(), "error interrupted")
		a.Submit("Work.").Run().OK()
	})
}

func TestAgentThatGoesEndsItsJob(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig.World, rig.Session){
		"killed":      func(w *rig.World, s rig.Session) { w.Must(syscall.Kill(s.Pane.PID, syscall.SIGKILL)) },
		"pane closed": func(w *rig.World, s rig.Session) { w.Mux.ClosePane(w, s.Pane.ID) },
		"server killed": func(w *rig.World, _ rig.Session) {
			w.Must(syscall.Kill(w.Mux.ServerPID(w), syscall.SIGKILL))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.EachMux(t, func(t *testing.T, w *rig.World) {
				a := w.Create(signalling("worker", rig.Script{Jobs: rig.Jobs{"*": "report draft; signal began; hang"}}))
				submit := a.Submit("Work.").Start()
				w.Await("began")
				end(w, a.Status())
				gone := time.Now()
				submit.Wait().Exits(1).Says("agent_exited")
				assert.Equal(t, a.Job(1).Ending(), "error agent_exited")
				assert.Assert(t, time.Since(gone) < 10*time.Second,
					"2 s are promised, and the rest is room for a loaded machine")
			})
		})
	}
}

func TestHugeAndTornTranscriptLines(t *testing.T) {
	t.Parallel()
	w, a := signallingWorld(t, "signal began; await go; report ok")
	submit := a.Submit("Work.").Start()
	w.Await("began")
	transcripts, _ := filepath.Glob(w.Home + "/.claude/projects/*/*.jsonl")
	assert.Assert(t, cmp.Len(transcripts, 1))
	info, err := os.Stat(transcripts[0])
	w.Must(err)
	w.Must(os.Truncate(transcripts[0], info.Size()+70<<20))
	w.Command("sh", "-c", `printf '\n{"type":"assistant","mess' >>"$0"`, transcripts[0]).Run().OK()
	peak := submit.PeakMemory(func() { w.Signal("go") })
	submit.Wait().OK()
	assert.Assert(t, peak > 0 && peak < 60<<20, "peak of %d bytes", peak)
}

func TestLongReviewWaitsForBackgroundEditsAndForALateReviewer(t *testing.T) {
	t.Parallel()
	w, _ := signallingWorld(t, `echo early >file; report ok; background 'sleep 2; echo "late $KIND" >file'`)
	w.Create(rig.Spec{Name: "strict", Jobs: rig.Jobs{"review#1": "reject"}})
	late := w.Create(rig.Spec{Name: "late", Kind: "claude", Jobs: rig.Jobs{
		"review#1": "say '[VERDICT: PASS]'",
		"review#2": "sleep 8; say '[VERDICT: NOT PASS]'",
	}})
	w.Wrapper("run_loop.sh", "--task", "Write it.", "--max-loop", "2").Run().Exits(1).Says("rejected")
	assert.Assert(t, cmp.Len(late.Jobs(), 2))
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(late.Job(1).ID, "changes.diff")), "+late implement"))
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(late.Job(2).ID, "changes.diff")), "+late fix"))
}
