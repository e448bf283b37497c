package habits

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

const commitMine = "echo mine >>c.txt; git add c.txt; git commit -qm Mine c.txt"

func TestARejectedLineOutlivesTheUsersCommit(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.loop("echo rejected >>a.txt", "reject").With("MAM_LOOP_PY=0").Run().Exits(1)
	w.sh(commitMine)
	w.loop("echo second >b.txt", "reject").Run().Exits(1).Says("unapproved edits in a.txt")
	w.wantDiff("rejected", "second")

	var result struct {
		NeverApproved []string `json:"never_approved"`
	}
	w.loop("echo third >d.txt", "pass", "--fresh", "--json").Run().OK().JSON(&result)
	w.wantDiff("third")
	assert.DeepEqual(t, result.NeverApproved, []string{"a.txt", "b.txt"})
	w.Mam("report").Run().OK().Says("never approved", "a.txt, b.txt")
}

// runOrKill runs a loop to its end, or kills it if an agent signals gate. The agent goes on at "after-" and gate.
func (w team) runOrKill(loop *rig.Command, gate string) (ran rig.Result, killed bool) {
	run := loop.Start()
	w.Until("the run ends or reaches "+gate, func() bool { return w.Signalled(gate) || !run.Running() })
	if !w.Signalled(gate) {
		return run.Wait(), false
	}
	run.Signal(syscall.SIGKILL)
	w.Until("the loop is gone", func() bool { return !rig.Alive(run.PID) })
	w.Signal("after-" + gate)
	return rig.Result{}, true
}

// killAfter starts a run, and kills it once the creator has run a snippet.
func (w team) killAfter(snippet, gate string) {
	ran, killed := w.runOrKill(w.loop(snippet+"; signal "+gate+"; await after-"+gate, "pass"), gate)
	assert.Assert(w.t, killed, ran)
}

func TestLongAKilledRunsCommitIsReviewed(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		w.killAfter("echo unseen >>a.txt; git commit -qam WIP", "first")
		w.loop("echo second >b.txt", "pass").Run().OK()
		w.wantDiff("unseen", "second")

		w.killAfter("echo swept >>a.txt", "second")
		w.Git("commit", "-qam", "Whose?")
		jobs := len(w.Jobs())
		w.loop("echo third >>b.txt", "pass").Run().Exits(6).Says("a.txt", "mam review", "--fresh")
		assert.Assert(t, cmp.Len(w.Jobs(), jobs))
		w.Mam("review").Run().OK()
		w.wantDiff("swept", "second")
		w.loop("echo third >>b.txt", "pass").Run().OK()
		w.wantDiff("third")
	})
}

func TestLongCommitsDuringARunAreNotTheCreators(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		run := w.loop("", "", "--max-loop", "2")
		w.maker.SetJobs(rig.Jobs{
			"implement": "echo first >>a.txt; answer Done.", "fix": "echo second >b.txt; answer Done.",
		})
		w.rev.SetJobs(rig.Jobs{"review#1": "signal began; await go; reject", "review#2": "reject"})
		process := run.Start()
		w.Await("began")
		w.sh(commitMine)
		w.Signal("go")
		process.Wait().OK()
		w.wantDiff("first", "second")
	})
}

func TestLongAResumeLeavesOutTheUsersCommit(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.loop("echo first >>a.txt", "reject").Run().Exits(1)
	w.sh(commitMine)
	w.maker.SetJobs(rig.Jobs{"fix": "echo second >b.txt; answer Done."})
	w.rev.SetJobs(rig.Jobs{"review#2": "reject"})
	w.Mam("loop", "--resume", "--max-loop", "3").Run().OK()
	w.wantDiff("first", "second")
	assert.Equal(t, w.Read(w.JobFile(w.rev.Job(2).ID, "since-last-review.diff")), "")
}

func TestLongAConflictedRebaseIsRefused(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		w.sh(`git switch -qc topic; echo topic >a.txt; git commit -qam Topic
			git switch -q main; echo main >a.txt; git commit -qam Main; git rebase topic || :`)
		w.loop("echo x >b.txt", "pass").Run().Exits(6).Says("git rebase --abort")
		w.Mam("review").Run().Exits(6).Says("a.txt")
		assert.Assert(t, cmp.Len(w.Jobs(), 0))
	})
}

// Format 1 kept no record, so each test deletes it and leaves what that format had in its place.
func TestLongUnapprovedEditsOfFormat1CarryOver(t *testing.T) {
	inBothLoops(t, func(t *testing.T, w team) {
		base := w.Git("rev-parse", "HEAD^{tree}")
		w.loop("echo rejected >>a.txt", "reject").Run().Exits(1)
		w.Must(os.RemoveAll(w.Path(".git/mam")))
		if checkpoint := ".mam/loop-checkpoint.json"; w.Exists(checkpoint) {
			w.Write(checkpoint, strings.Replace(w.Read(checkpoint), `"next_base"`, `"unknown"`, 1))
		} else {
			w.Write(".mam/shell-loop/base", "tree "+base+"\nhead "+w.Git("rev-parse", "HEAD")+"\ncreator maker\n")
		}
		w.sh(commitMine)
		w.loop("echo second >b.txt", "pass").Run().OK()
		w.wantDiff("rejected", "second")
	})
}

func TestLongSpoiltSnapshotsAreWrittenAgain(t *testing.T) {
	t.Parallel()
	w := newTeam(t)
	w.Write("mine.txt", "mine\n")
	w.loop("echo first >>a.txt", "reject").Run().Exits(1)
	spoil := `find .mam/snapshots -path '*/objects/*' -type f -exec sh -c 'chmod u+w "$0"; : >"$0"' {} \;`
	w.sh(spoil)
	w.Mam("doctor").Run().Says("damaged files in the snapshot store")
	w.rev.SetJobs(nil)
	w.maker.SetJobs(rig.Jobs{"fix": "echo second >>a.txt; answer Done."})
	w.Mam("loop", "--resume", "--max-loop", "2").Run().OK()
	w.wantDiff("first", "second")

	w.sh(spoil)
	w.Mam("review").Run().OK()
	w.wantDiff("first", "second", "mine")
	assert.Assert(t, !strings.Contains(w.Mam("doctor").Run().Stdout, "damaged"))
}
