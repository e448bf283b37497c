package runs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func (w team) report(args ...string) rig.Result {
	return w.Mam(append([]string{"report"}, args...)...).Run()
}

func TestBothLoopsLeaveTheSameStoryAfterCleanup(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]string{"go": "1", "shell": "0"} {
		t.Run(name, func(t *testing.T) {
			w := newTeam(t,
				rig.Jobs{
					"fix#1": "echo second >>work.txt; answer 'It is <b>mended</b>.\x1b[2J\u009b'",
					"fix#2": "answer '[REBUT: rev]' 'It is right.'",
				},
				rig.Jobs{"review#1": "reject 'First fault.'", "review#2": "reject 'Second fault.'"})
			w.Create(rig.Spec{
				Name: "boss", Role: "planner",
				Jobs: rig.Jobs{"arbitrate": "answer 'No fault.' '[ARBITRATION: CREATOR]'"},
			})
			w.Create(rig.Spec{
				Name: "counted", Kind: "claude", Jobs: rig.Jobs{"review": `say "$(printf 'Fine.\n\n[VERDICT: PASS]')"`},
			})
			w.Wrapper("run_loop.sh", "--task", "Do the work.", "--cleanup").With("MAM_LOOP_PY=" + setting).Run().OK()
			assert.Equal(t, len(w.Jobs()), 0)

			var record struct {
				Run, Tree, Outcome string
				Jobs               []struct{ Agent, Kind, Result string }
				Objections         []struct{ Settlement, Answer string }
				Tokens             struct{ Total int }
			}
			printed := w.report("--json").OK()
			printed.JSON(&record)
			var jobs []string
			for _, job := range record.Jobs {
				if job.Agent != "counted" {
					jobs = append(jobs, strings.TrimSpace(job.Kind+" "+job.Result))
				}
			}
			assert.Equal(t, strings.Join(jobs, ", "),
				"implement, review NOT PASS, fix, review NOT PASS, fix REBUT, adjudicate OVERRULED, arbitrate CREATOR")
			assert.DeepEqual(t, record.Objections, []struct{ Settlement, Answer string }{
				{"answered with a change", "It is <b>mended</b>.\x1b[2J\u009b\n"}, {"withdrawn by the arbiter", ""},
			})
			assert.Equal(t, record.Tokens.Total, 2*110)

			story := []string{
				record.Tree, "Do the work.", "Second fault.", "It is right.", "No fault.", "NOT PASS, withdrawn",
				"at least 220", "work.txt",
			}
			markdown := w.report().OK().Says(story...).Says("```text\nIt is <b>mended</b>")
			page := w.report(record.Run, "--html").OK().Says(story...).Says("&lt;b&gt;mended&lt;/b&gt;", "&#43;second",
				"Fine.")
			assert.Check(t, !strings.ContainsAny(markdown.Stdout+page.Stdout+printed.Stdout, "\x1b\u009b"))

			w.report("--check").OK().Says(record.Tree)
			w.Write("late.txt", "Nobody has seen this.\n")
			w.report("--check").Exits(1).Says("\n  late.txt")
		})
	}
}

func TestReportOfARunThatWasNotApproved(t *testing.T) {
	w := newTeam(t, rig.Jobs{"fix": "answer 'I will not.'"}, rig.Jobs{"review": "reject"})
	w.report().Exits(1).Says("no run")
	w.report("--check").Exits(1).Says("no run")

	stalled := w.ends(w.loop("--json").Run(), 1, "stalled")
	w.report().OK().Says("# Review: stalled", "`rev`: stands", "I will not.")
	w.report("--html").OK().Says("not approved", "work.txt")
	w.report("--check").Exits(1).Says("approved nothing (stalled)")

	w.maker.SetJobs(rig.Jobs{"implement": "die"})
	w.Wrapper("run_loop.sh", "--task", "Try again.").With("MAM_LOOP_PY=0").Run().Exits(1)
	w.report("--html").OK().Says("Try again.", "failed", "agent_exited")
	assert.Equal(t, w.report(stalled.Reports+"/").OK().Stdout, w.Read(stalled.Reports+"/summary.md"))

	w.report("nobody").Exits(1).Says(`no run is named "nobody"`)
	w.report("--check", "").Exits(2)
	w.report("--html", "--json").Exits(2)
	w.report(stalled.Run, "--chek").Exits(2)
	w.Write(stalled.Reports+"/run.json", "{")
	w.report(stalled.Run).OK().Says("stalled")
	w.Write(".mam/runs/"+stalled.Run+"/state.json", "{")
	w.report(stalled.Run).Exits(1).Says("run.json is damaged")
	w.report().OK().Says("Try again.")
}

func TestCheckHoldsOnlyForTheApprovedTree(t *testing.T) {
	w := newTeam(t, nil, nil)
	approved := w.ends(w.loop("--exclude", "*.log", "--json").Run(), 0, "approved")
	w.Commit("Take the change")
	w.Write("build.log", "Left out.\n")
	w.report("--check").OK()

	copied := filepath.Join(w.Dir, "copy")
	w.Command("cp", "-R", w.Repo, copied).Run().OK()
	w.Mam("report", "--check").In(copied).Run().OK().Says(copied)
	w.Must(os.Remove(copied + "/README.md"))
	w.Must(os.Chmod(copied+"/work.txt", 0o755))
	var answer struct {
		Holds bool
		Files []string
	}
	w.Mam("report", "--check", "--json").In(copied).Run().Exits(1).JSON(&answer)
	assert.Check(t, !answer.Holds)
	assert.DeepEqual(t, answer.Files, []string{"README.md", "work.txt"})

	w.Must(os.RemoveAll(w.Path(".mam/snapshots")))
	w.report("--check").OK()

	w.rev.SetJobs(rig.Jobs{"review": "reject"})
	w.Mam("review").Run().Exits(1)
	w.report("--check").Exits(1).Says("approved nothing")
	w.report(approved.Run, "--check").OK()
}

func TestCheckLooksAtTheWorktreeOfTheRun(t *testing.T) {
	w := newTeam(t, nil, nil)
	apart := w.Create(rig.Spec{Name: "apart", Role: "creator", Flags: []string{"--worktree", "feature"}})
	worktree := apart.Status().Pane.Cwd
	w.loop("--creator", "maker").Run().OK()
	w.Mam("report", "--check").In(worktree).Run().Exits(1).Says("not this worktree")

	w.loop("--creator", "apart").Run().OK()
	w.Write("elsewhere.txt", "Not in the worktree.\n")
	w.report("--check").Exits(1).Says("elsewhere.txt")
	assert.Check(t, cmp.Contains(w.Mam("report", "--check").In(worktree).Run().OK().Stdout, worktree))
	w.Write(worktree+"/work.txt", "Edited.\n")
	w.Mam("report", "--check").In(worktree).Run().Exits(1).Says("work.txt")
}
