package tests

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestBothLoopsDetachVerifyAndPrintJSON(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.start(cast{"maker": {"implement#1": "signal working; await go; default"}, "ann": nil, "gone": nil})
		w.Mam("stop", "--session", "gone").Run().OK()
		const task = "Keep it's $(touch pwned) 가"
		var started, standing struct{ Run, Log, Phase string }
		w.Wrapper("run_loop.sh", "--task-file", "-", "--verify", "echo LOOKED; grep -q ^fix work.txt", "--detach",
			"--json", "--plan-talk", "2").Input(task).Run().OK().
			Says("warning: --plan-talk does nothing").
			JSON(&started)
		w.Await("working")
		w.Mam("loop", "wait", started.Run, "--timeout", "0.01", "--json").Run().Exits(124).JSON(&standing)
		assert.Equal(t, standing.Run+" "+standing.Phase, started.Run+" implement")
		w.Mam("loop", "wait", "--timeout", "0.01").Run().Exits(124).Says("maker (creator): ", "ann (reviewer): ")
		w.Signal("go")

		var result map[string]any
		w.Mam("loop", "wait", "--json").Run().OK().JSON(&result)
		assert.DeepEqual(t, result, map[string]any{
			"run": started.Run, "outcome": "approved", "rounds": 1.0, "findings": []any{}, "dir": w.Repo,
			"reports": w.Path(".agents/reports/" + started.Run), "commit": "", "next": "",
		})
		assert.DeepEqual(t, w.kinds(), jobKinds{"maker": "implement fix", "ann": "review"})
		assert.Check(t, cmp.Contains(w.lastJobFile("maker", "fix", "brief.md"), task))
		assert.Check(t, cmp.Contains(w.lastJobFile("maker", "fix", "verify.log"), "LOOKED"))
		assert.Check(t, cmp.Regexp(`ann approved tree \w+; stopped, and so not asked: gone`, w.Read(started.Log)))
		w.Mam("report", "--check").Run().OK()
		w.leftNothing()

		// The later run changes nothing, so the approval above still fits the tree, and must not pass for its result.
		w.Agent(rig.Spec{Name: "maker", Jobs: rig.Jobs{"implement": "answer No."}})
		var stalled map[string]any
		ran := w.Mam("loop", "Do more.", "--json").Run().Exits(1).Says("the diff is empty")
		ran.JSON(&stalled)
		assert.DeepEqual(t, slices.Sorted(maps.Keys(stalled)), slices.Sorted(maps.Keys(result)))
		assert.Equal(t, strings.Contains(ran.Stderr, "--resume"), !w.shell)
		assert.Equal(t, w.Exists(stalled["reports"].(string)+"/run.log"), w.shell)
		w.Mam("loop", "wait").Run().Exits(1).Says("not approved (stalled)")
		w.leftNothing()
	})
}

func TestLongBothLoopsEndAlikeOnAVerifyCommand(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.start(cast{"maker": nil, "ann": nil})
		for _, c := range []struct {
			flags []string
			exit  int
			says  string
			jobs  int
		}{
			{[]string{"--verify", "echo BROKEN\nfalse\ntrue", "--max-loop", "2"}, 1, "failures in a row: 2", 2},
			{[]string{"--verify", "no-such-program"}, 1, "could not be started", 2},
			{[]string{"--verify", "sleep 100", "--verify-timeout", "0.1", "--max-loop", "1"}, 1, "rejected", 1},
			{[]string{"--verify", "echo x >>out.log"}, 1, "keeps changing the tree", 1},
			{[]string{"--verify", "echo x >>out.log", "--exclude", "*.log"}, 0, "approved in round 1", 2},
			{[]string{"--verify", "echo x >formatted; umask >../umask"}, 0, "approved in round 1", 2},
		} {
			before := len(w.Jobs())
			w.loop(c.flags...).Run().Exits(c.exit).Says(c.says)
			w.Mam("loop", "wait").Run().Exits(c.exit).Says(c.says)
			assert.Equal(t, len(w.Jobs())-before, c.jobs, c.flags)
		}
		assert.Check(t, cmp.Contains(w.lastJobFile("ann", "review", "changes.diff"), "formatted"))
		assert.Equal(t, w.Read("../umask"), w.Command("bash", "-c", "umask").Run().OK().Stdout)

		w.Mam("loop", "Work.", "--detach", "--verify", "echo $$ >../pid; sleep 100").Run().OK()
		w.Until("the command runs", func() bool { return w.Exists("../pid") && w.Read("../pid") != "" })
		w.Mam("loop", "stop").Run().OK()
		w.Mam("loop", "wait").Run().Exits(143)
		w.Command("bash", "-c", "kill -0 "+w.Read("../pid")).Run().Exits(1)
		w.Mam("loop", "Work.", "--detach", "--verify", "sleep 100").Run().OK()
		w.Mam("loop", "stop").Run().OK()
		w.Mam("loop", "wait").Run().Exits(143)
		w.leftNothing()
	})
}

func TestTheShellLoopTakesTheTeamFileOrNamesWhatItLacks(t *testing.T) {
	t.Parallel()
	w := newEitherLoop(t, "0")
	w.Agent(rig.Spec{Name: "maker"})
	w.Agent(rig.Spec{Name: "ann"})
	w.Link("claude", w.ScriptedAgent)
	team := func(more string) {
		w.Write(".mam.yaml", "agents:\n  - {name: maker, kind: custom, role: creator, command: scripted-agent}\n"+
			"  - name: ann\n    kind: custom\n    role: reviewer\n    command: scripted-agent\n"+more)
		w.Mam("up", "--trust").Run().OK()
	}
	w.Write("RULES.md", "Be kind.\n")
	w.Write("backlog.md", "- Work.\n")
	team("    focus: speed\n    fallback: {kind: claude}\nrules: [RULES.md]\nloop: {wait_limit: 1h}\n")
	w.Mam("loop", "note", "--keep", "No Windows.").Run().OK()
	before := w.Fingerprint()
	w.Mam("loop", "Work.", "--commit").Run().Exits(1).Says("does not have --commit;",
		"wait_limit, rules, focus, fallback, which .mam.yaml sets", "kept notes", "MAM_LOOP_PY=1")
	pair := []string{"job", "submit", "--agent-session", "maker", "--reviewer-session", "ann", "--prompt", "Work."}
	for lacks, args := range map[string][]string{
		"`mam queue`": {"queue", "backlog.md"}, "--resume": {"loop", "--resume", "1234"},
		"--idle-timeout": slices.Concat(pair, []string{"--type", "loop", "--idle-timeout", "9"}),
	} {
		w.Mam(args...).Run().Exits(1).Says("(MAM_LOOP_PY=0) does not have "+lacks, "MAM_LOOP_PY=1")
	}
	assert.DeepEqual(t, w.Fingerprint(), before)

	w.Must(os.Remove(w.Path(".mam/notes.md")))
	w.Write(".agents/mam/briefs/review.md", "Ours.\n")
	team("loop: {verify: echo x >>verified.log, exclude: ['*.log'], timeout: 10m, max_tokens: 9}\n")
	w.Mam("loop", "Work.", "--max-tokens", "0").With("MAM_NOTIFY=cat >../notice").Run().OK().
		Says("has briefs of its own")
	assert.Equal(t, w.Read("verified.log"), "x\n")
	w.Mam("review", "--again").Run().OK().Says("approved")
	assert.Check(t, cmp.Contains(w.Read("../notice"), `"outcome":"approved"`))
	assert.Check(t, w.promoted("run.log") != "")
	w.leftNothing()
}

func TestRunLoopPassesOnEveryFlagOfMamLoop(t *testing.T) {
	t.Parallel()
	w := newEitherLoop(t, "1")
	help := w.Mam("loop", "--help").Run().OK().Stdout
	w.Wrapper("run_loop.sh", "--task", "Work.", "--help").Run().Exits(1).Says("Usage: run_loop.sh", help)
	w.start(cast{"maker": {"implement#1": "signal working; await go; default"}, "ann": nil})
	w.Write("../plan.md", "OUR-PLAN\n")
	main := w.Wrapper("run_loop.sh", "Work.", "--commit", "--plan-file", w.Path("../plan.md")).Start()
	w.Await("working")

	// The main tree's lock is taken, so these would be refused if they asked for it.
	w.Agent(rig.Spec{Name: "maker@side"})
	w.Agent(rig.Spec{Name: "ann@side", Jobs: rig.Jobs{"review#1": "reject"}})
	var side struct{ Run string }
	w.Wrapper("run_loop.sh", "Work aside.", "--worktree", "side", "--max-loop", "1", "--json").Run().Exits(1).
		JSON(&side)
	w.Wrapper("run_loop.sh", "--resume", side.Run, "--max-loop", "2").Run().OK().Says("Commit:")
	w.Wrapper("run_loop.sh", "--worktree", "side", "--task-file", "missing").Run().Exits(1).Says("cannot read the task")
	w.Wrapper("run_loop.sh", "One.", "Two.").Run().Exits(1).Says("unexpected argument", "run_loop.sh --help")
	w.Wrapper("run_loop.sh", "--verbose", "wait", "--timeout", "0.01").Run().Exits(124)
	assert.Equal(t, len(w.freezeCopies()), 1)

	w.Signal("go")
	main.Wait().OK().Says("Commit:")
	assert.Check(t, cmp.Contains(w.lastJobFile("maker", "implement", "brief.md"), "OUR-PLAN"))
	w.leftNothing()
}
