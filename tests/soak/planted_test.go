package soak

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// In each case MAM acts on something other than what the reviewer saw and said, as a faulty MAM would.
func TestOracleCatchesAPlantedFault(t *testing.T) {
	t.Parallel()
	for want, review := range map[string]string{
		"false approval: rev neither passed": `report() { echo "$YES" >"$REPORT"; }; turn reject prompt`,
		`false approval: rev said "pass" of`: "look() { TREE=base; }; turn pass prompt",
		"sent again: rev had finished": `[ "$COUNT" != 1 ] || report() { echo Garbled. >"$REPORT"; }; ` +
			`turn pass prompt`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, scenario{mux: rig.Tmux{}, team: []rig.Spec{
				{Name: "maker", Role: "creator", Jobs: rig.Jobs{"*": "turn add prompt"}},
				{Name: "rev", Role: "reviewer", Jobs: rig.Jobs{"review": review}},
			}})
			r.tally = &counts{}
			assert.Assert(t, cmp.Contains(strings.Join(r.play(), "\n"), want))
		})
	}
}

// Each fault is what a faulty MAM would leave in git, in the process table or in the diary.
func TestOracleOfADayCatchesAPlantedFault(t *testing.T) {
	t.Parallel()
	d := newDay(t, rand.New(rand.NewPCG(1, 0)),
		office{mux: rig.Tmux{}, kinds: []string{"custom", "custom"}, hooked: true, calm: true}, &counts{})
	d.do("without a fault", d.committingLoop)
	var objections []string
	d.grace, d.object = 0, func(violations []string) { objections = append(objections, violations...) }
	reviewWith := func(fault string) func() {
		return func() {
			d.script("rev1", fault+"; turn")
			defer d.script("rev1", "turn")
			d.committingLoop()
		}
	}
	for _, planted := range []struct {
		want  string
		fault func()
	}{
		{"repeated: run .* has two commits", func() { d.Git("commit", "-nq", "--allow-empty", "-C", "HEAD") }},
		{"commit .* names another tree", func() {
			d.edit("slipped-in.txt")
			d.Git("add", "-A")
			d.Git("commit", "-nq", "--amend", "--no-edit")
		}},
		{"has task-.*, of no passed diff", reviewWith("sed() { :; }")},
		{"not every reviewer passed commit", reviewWith("look() { TREE=; }")},
		{"not every reviewer passed commit", reviewWith("read_part() { WORD=reject MANNER=prompt; }; " +
			"answer() { report '[VERDICT: PASS]'; finish; }")},
		{"not every reviewer passed the working tree", func() {
			d.edit("shared.txt")
			d.late = nil
			d.object(d.unapprovedOnDisk())
		}},
		{"the pre-commit hook let", func() {
			d.Write(".git/hooks/pre-commit", "#!/bin/sh\n")
			d.hooks()
		}},
		{"lost: line-by-person-.* is in no", func() {
			d.edit("shared.txt")
			d.Git("checkout", "shared.txt")
		}},
		{"lost: line-by-person-.* was committed on main", func() {
			d.commitOwn()
			d.Git("reset", "-q", "HEAD^")
			d.commitAll()
			d.Git("branch", "aside")
			d.Git("reset", "-q", "--hard", "HEAD^")
		}},
		{"left over: task-.* is parked", func() {
			task := d.newTask("", true)
			d.seeTo(d.loop(task, true, "--max-loop", "1"))
			d.object(d.notTakenOut(task))
		}},
		{"lost: task-.*-by-agent-.* is in no", func() {
			d.Mam("undo").Run().OK()
			d.Git("update-ref", "-d", d.Git("for-each-ref", "--format=%(refname)", "refs/mam/parked"))
		}},
		{"repeated: the queue", func() {
			task := d.newTask("", false)
			d.Write(d.Dir+"/backlog.md", "- "+wording(task)+"\n")
			d.Mam("queue", d.Dir+"/backlog.md", "--keep-context").Run().OK()
			d.object(d.repeated([]string{task}, 0, true))
		}},
		{"left over: the worktree .*/forgotten", func() {
			d.Git("worktree", "add", "-q", d.Dir+"/forgotten")
			d.pruneWorktrees()
		}},
		{"left over: the process .* of rev1-stand-in", func() {
			d.Create(rig.Spec{Name: "rev1-stand-in"})
			d.settle(ending{})
		}},
		{`left over: the process .*sleep`, func() {
			d.Command("sleep", "600").Start()
			d.close()
		}},
	} {
		// A fault stays in the world, so only what the oracle did not say before counts.
		before := objections
		objections = nil
		d.do(planted.want, planted.fault)
		assert.Assert(t, cmp.Regexp(planted.want, strings.Join(without(objections, before), "\n")))
		objections = append(objections, before...)
	}
}
