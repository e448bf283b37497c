package review

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestLongAnApprovalIsPaidForOnce(t *testing.T) {
	w := emptyWorld(t)
	w.rev = w.Agent(rig.Spec{Name: "rev"})
	w.Write("RULES.md", "Be strict.\n")
	team := "rules: [RULES.md]\nagents:\n- {name: maker, kind: custom, role: creator, command: AGENT}\n" +
		"- {name: rev, kind: custom, role: reviewer, command: AGENT, focus: Locks.}\n"
	w.up(team)
	var first, second struct{ Run, Outcome string }
	w.Mam("loop", "--task", "Work.", "--json").Run().OK().JSON(&first)
	w.asks(0, func() {
		w.review("--json").OK().Says("--again").JSON(&second)
		w.Git("add", "-A")
		w.review("--staged").OK()
		w.Git("commit", "-qm", "Work")
		w.review("HEAD").OK()
		w.Mam("report", "--check").Run().OK()
	})
	assert.Equal(t, second, first)

	w.Create(rig.Spec{Name: "other"})
	change := strings.TrimSpace(w.Git("rev-parse", "HEAD"))
	once := func(flags ...string) {
		t.Helper()
		flags = append([]string{change, "--reviewer", "rev"}, flags...)
		w.asks(1, func() { w.review(flags...).OK(); w.review(flags...).OK() })
	}
	once("--note", "Mind the locale.")
	once("--task", "Something else.")
	once("--verify", "true")
	once("--exclude", "*.log")
	once("--reviewer", "other")
	w.Write("RULES.md", "Be stricter.\n")
	once()
	w.Mam("loop", "note", "--keep", "Use tabs.").Run().OK()
	once()
	w.up(strings.Replace(team, "Locks.", "Leaks.", 1))
	once()

	// The latest verdict decides, even if it was given under other terms.
	w.rev.SetJobs(rig.Jobs{"review": "reject 'On second thought, no.'"})
	w.review(change, "--again").Exits(1)
	w.asks(1, func() { w.review(change, "--reviewer", "rev").Exits(1) })
	assert.Check(t, cmp.Contains(w.shown(w.rev, "brief.md"), "On second thought, no."))

	w.Git("checkout", "-q", "-b", "unrelated", change+"~1")
	w.commit("unrelated.txt", "x\n", "Another change to the same base")
	w.Git("checkout", "-q", "main")
	w.review("unrelated").Exits(1)
	assert.Check(t, !strings.Contains(w.shown(w.rev, "brief.md"), "On second thought"))
}
