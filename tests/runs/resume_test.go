package runs

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestSignalLeavesARunThatResumes(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGHUP: 129, syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newTeam(t, nil, rig.Jobs{"review#1": "signal began"})
			run := w.loop("--json").Start()
			w.Await("began")
			run.Signal(signal)
			w.ends(run.Wait(), code, "interrupted")
			assert.Equal(t, w.rev.Job(1).Status, "cancelled")
			assert.Assert(t, !w.Exists(".mam/loop-guard-active"))
			var saved map[string]any
			assert.NilError(t, json.Unmarshal([]byte(w.Read(checkpoint)), &saved))
			for _, key := range strings.Fields(
				"version iteration created_jobs current_plan review_status base_commit timestamp") {
				assert.Assert(t, cmp.Contains(saved, key))
			}
			assert.Equal(t, w.ends(w.resume("--json").Run(), 0, "approved").Rounds, 1)
			w.kinds(w.maker, "implement")
			assert.Assert(t, !w.Exists(checkpoint))
		})
	}
}

func TestHangUpUnderNohupIsIgnored(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review": "signal began; await go; pass"})
	run := w.Command("nohup", w.Programs.Mam, "loop", "--task", "Work.").Start()
	w.Await("began")
	run.Signal(syscall.SIGHUP)
	w.Signal("go")
	run.Wait().OK()
}

func TestNewRunShowsTheRejectedEditsToo(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		between func(w team)
		flags   []string
		kept    bool
	}{
		"again":  {between: func(team) {}, kept: true},
		"fresh":  {between: func(team) {}, flags: []string{"--fresh"}},
		"commit": {between: func(w team) { w.Write("mine.txt", "x"); w.Commit("Mine") }, kept: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTeam(t, rig.Jobs{
				"implement": `echo x >"edit-$COUNT.txt"; git add -A; git commit -qm "By the creator"; answer Done.`,
			}, rig.Jobs{"review#1": "reject"})
			w.ends(w.loop("--max-loop", "1", "--json").Run(), 1, "rejected")
			test.between(w)
			ran := w.loop(test.flags...).Run().OK()
			diff := w.file(w.rev, 2, "changes.diff")
			assert.Assert(t, cmp.Contains(diff, "edit-2.txt"))
			assert.Equal(t, strings.Contains(diff, "edit-1.txt"), test.kept)
			assert.Equal(t, strings.Contains(ran.Stderr, "keeps its base"), test.kept)
		})
	}
}

func TestNewRunCancelsTheJobsOfAKilledOne(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "signal began"})
	run := w.loop().Start()
	w.Await("began")
	run.Signal(syscall.SIGKILL)
	run.Wait()
	w.Mam("loop", "wait").Run().Exits(1).Says("killed")
	w.loop().Run().OK()
	assert.Equal(t, w.rev.Job(1).Status, "cancelled")
}

func TestResumeMayRaiseTheRounds(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "reject 'Name it better.'"})
	w.ends(w.loop("--max-loop", "1", "--json").Run(), 1, "rejected")
	w.ends(w.resume("--json").Run(), 1, "rejected")
	w.kinds(w.maker, "implement")
	assert.Equal(t, w.ends(w.loop("--resume", "--max-loop", "2", "--json").Run(), 0, "approved").Rounds, 2)
	assert.Assert(t, cmp.Contains(w.file(w.rev, 2, "brief.md"), "Name it better."))
	since := w.file(w.rev, 2, "since-last-review.diff")
	assert.Assert(t, strings.Contains(since, "+fix") && !strings.Contains(since, "+implement"), since)
}

func TestResumeWithAnotherReviewerIsOnRecord(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review": "die"})
	steady := w.Create(rig.Spec{Name: "steady"})
	w.ends(w.loop("--json").Run().Says("agent_exited"), 1, "failed")
	w.resume().Run().Exits(6).Says("rev is not running")
	other := w.Create(rig.Spec{Name: "other"})
	printed := w.ends(w.resume("--reviewer", "steady,other", "--json").Run(), 0, "approved")
	w.kinds(steady, "review")
	w.kinds(other, "review")
	assert.Assert(t, cmp.Contains(w.Read(printed.Reports+"/summary.md"), "from rev, steady to steady, other"))
}

func TestEditWhileStoppedVoidsAPass(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review#1": "signal began; await go; pass; signal passed", "review#2": "reject"})
	run := w.loop("--max-loop", "1").Start()
	w.Await("began")
	run.Signal(syscall.SIGKILL)
	run.Wait()
	w.Signal("go")
	w.Await("passed")
	w.Write("sneaked.txt", "x")
	w.ends(w.resume("--json").Run(), 1, "rejected")
	assert.Assert(t, cmp.Contains(w.file(w.rev, 2, "changes.diff"), "sneaked.txt"))
}

func TestEditAfterTheLastRoundsPassUsesNoRound(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review": "reject"})
	easy := w.Create(rig.Spec{Name: "easy"})
	w.loop("--max-loop", "1").Run().Exits(1)
	w.Write("mended.txt", "x")
	assert.Equal(t, w.ends(w.resume("--reviewer", "easy", "--json").Run(), 0, "approved").Rounds, 1)
	w.kinds(easy, "review review")
}

func TestResumeRefusals(t *testing.T) {
	w := newTeam(t, nil, rig.Jobs{"review": "reject"})
	w.resume().Run().Exits(1).Says("no run to resume")
	w.loop("--max-loop", "1").Run().Exits(1)
	before := w.Read(checkpoint)
	w.resume("--task", "Something else.").Run().Exits(2).Says("another task")
	w.resume("--fresh").Run().Exits(2)
	w.resume("--creator", "rev").Run().Exits(2)
	assert.Equal(t, w.Read(checkpoint), before)
	for content, cause := range map[string]string{
		"{": "damaged", `{"version":1}`: "damaged", `{"version":99}`: "format version 99",
	} {
		w.Write(checkpoint, content)
		w.resume().Run().Exits(1).Says("loop-checkpoint.json", cause)
		w.loop().Run().Exits(1).Says("loop-checkpoint.json", cause)
		assert.Equal(t, w.Read(checkpoint), content)
	}
}
