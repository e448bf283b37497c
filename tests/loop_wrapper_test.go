package tests

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestRunLoopKeepsItsAnchorsAsLiveCode(t *testing.T) {
	t.Parallel()
	code := func(name string) string {
		source, err := os.ReadFile("../skills/multi-agent-mux-loop/scripts/" + name)
		assert.NilError(t, err)
		return strings.Join(slices.DeleteFunc(strings.Split(string(source), "\n"), func(line string) bool {
			return strings.HasPrefix(strings.TrimSpace(line), "#")
		}), "\n")
	}
	wrapper, shellLoop := code("run_loop.sh"), code("shell_loop.sh")
	for anchor, use := range map[string]string{
		"has_tag_line() {":                        `has_tag_line "`,
		"extract_tag_values() {":                  `extract_tag_values "`,
		"find_report() {":                         `find_report "`,
		"CHANGES_DIFF=$(mam_collect_changes_diff": `"$CHANGES_DIFF"`,
		"export MAM_ENV_FILE=":                    "",
		"mam_release_loop_lock":                   "",
	} {
		assert.Check(t, strings.Contains(wrapper, anchor) && strings.Contains(shellLoop, use), anchor)
	}
}

func TestRunLoopRefusalsChangeNothing(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.start(cast{"maker": nil})
		w.loop().Run().Exits(6).Says("no reviewer is running")
		w.start(cast{"ann": nil, "gone": nil})
		w.Mam("stop", "--session", "gone").Run().OK()
		before := w.Fingerprint()
		w.Wrapper("run_loop.sh").Run().Exits(1).Says("task is missing")
		w.Wrapper("run_loop.sh", "--task", " \n").Run().Exits(1).Says("empty")
		for flags, cause := range map[string]string{
			"--help": "Usage: run_loop.sh", "--max-lop 2": "--max-lop", "stray": "stray", "--creator": "needs a value",
			"--reviewer ,": "names nobody",
			"--max-loop 0": "from 1 up", "--plan-talk x": "whole number", "--max-rebut=-1": "whole number",
			"--timeout soon": "timeout",
		} {
			w.loop(strings.Fields(flags)...).Run().Exits(1).Says(cause)
		}
		for flags, cause := range map[string]string{
			"--plan": "no planner is running", "--reviewer an": `no agent is named "an"`,
			"--reviewer *":         `no agent is named "*"`,
			"--reviewer ann,maker": "named twice", "--reviewer ann --reviewer gone": "gone",
		} {
			w.loop(strings.Fields(flags)...).Run().Exits(6).Says(cause)
		}
		w.loop().With("MAM_LOOP_PY=yes").Run().Exits(1).Says("MAM_LOOP_PY is yes")
		w.loop().With("TMPDIR=/nonexistent").Run().Exits(1).Says("set TMPDIR")
		w.loop().With("MAM_ENV_FILE=" + w.Home).Run().Says("not a regular file")
		assert.DeepEqual(t, w.Fingerprint(), before)
		w.leftNothing()
	})
}

func TestTheEnvFileRollsBackToTheShellLoop(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write(".mam.env", "MAM_LOOP_PY=0\r\n")
	w.Write("plan.md", "Plan.\n")
	for _, flag := range strings.Fields("--wait-limit=1 --max-tokens=1 --note=n --resume --fresh --approve-plan " +
		"--plan-file=plan.md --commit --steps --worktree=b") {
		name, _, _ := strings.Cut(flag, "=")
		w.Wrapper("run_loop.sh", "--task", "t", flag).Run().Exits(1).Says("(MAM_LOOP_PY=0) does not have " + name + ";")
	}
	w.Wrapper("run_loop.sh", "--task", "t", "--json").With("MAM_LOOP_PY=1").Run().Exits(6)
}

func TestRunLoopExportsItsRoot(t *testing.T) {
	t.Parallel()
	w := eitherLoop{World: rig.New(t), t: t}
	w.start(cast{"maker": nil, "ann": nil})
	verify := `echo "$MAM_REAL_ROOT $WORKSPACE_ROOT $MAM_ENV_FILE" >../exported`
	w.loop("--verify", verify).In("/").With("MAM_REAL_ROOT=/", "WORKSPACE_ROOT=/").Run().OK()
	assert.Equal(t, w.Read("../exported"), w.Repo+" "+w.Repo+" "+w.Repo+"/.mam.env\n")
}

func TestGarbageInTheSkillsDoesNotReachARun(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.Write(".agents/mam/briefs/review.md", "OUR-OWN-BRIEF\n")
		w.start(cast{"ann": {"review#1": "reject"}, "maker": {"implement": `
			find .agents/skills .agents/mam/briefs -type f |
				while read -r file; do yes 'exit 0 # {{ (' | head -n 2000 >"$file"; done; default`}})
		spaced := w.Tmp + "/a b"
		w.Must(os.Mkdir(spaced, 0o700))
		w.Tmp = spaced
		w.loop().In(w.Home).With("TMPDIR=" + spaced).Run().OK().Says("approved in round 2")
		assert.Check(t, w.shell || strings.Contains(w.lastJobFile("ann", "review", "brief.md"), "OUR-OWN-BRIEF"))
		w.leftNothing()
	}, rig.RepoAt(`my "own" 저장소/it's $here`))
}

func TestBothLoopsCleanUpAfterASignal(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.start(cast{"maker": nil})
		reviewers := []*rig.Agent{
			w.Create(rig.Spec{Name: "ann", Kind: "claude", Jobs: rig.Jobs{"review": "signal ann$COUNT; hang"}}),
			w.Create(rig.Spec{Name: "bob", Kind: "claude", Jobs: rig.Jobs{"review": "signal bob$COUNT; hang"}}),
		}
		for i, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
			run := w.loop().Start()
			w.Await("ann" + strconv.Itoa(i+1))
			w.Await("bob" + strconv.Itoa(i+1))
			w.loop().Run().Exits(6).Says("a loop is running")
			assert.Equal(t, len(w.freezeCopies()), 1)
			if signal == syscall.SIGTERM {
				w.Wrapper("run_loop.sh", "wait", "--timeout", "0.01").Run().Exits(124)
				w.Wrapper("run_loop.sh", "stop").Run().OK()
			} else {
				run.Signal(signal)
			}
			run.Wait().Exits(128 + int(signal))
			assert.ErrorIs(t, syscall.Kill(-run.PID, 0), syscall.ESRCH, "a child of the loop lives on")
			assert.Check(t, w.shell || w.Exists(".mam/loop-checkpoint.json"))
			w.leftNothing()
			for _, reviewer := range reviewers {
				reviewer.Logs(i+1, script.Interrupted)
			}
		}
	})
}

func TestBothLoopsOutliveAHangupUnderNohup(t *testing.T) {
	bothLoops(t, func(_ *testing.T, w eitherLoop) {
		w.start(cast{"maker": {"implement": "signal working; await hungup; default"}, "ann": nil})
		run := w.Command("nohup", w.loop().Cmd.Args...).Start()
		w.Await("working")
		w.Must(syscall.Kill(-run.PID, syscall.SIGHUP))
		w.Signal("hungup")
		run.Wait().OK()
	})
}

func TestTheNextRunClearsAwayAKilledOne(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.start(cast{"ann": nil})
		w.Create(rig.Spec{
			Name: "maker", Role: "creator", Kind: "claude",
			Jobs: rig.Jobs{"implement#1": "echo x >unapproved; signal working; hang"},
		})
		run := w.loop().Start()
		w.Await("working")
		run.Signal(syscall.SIGKILL)
		w.Until("the loop is gone", func() bool { return !rig.Alive(run.PID) })
		w.loop().Run().OK().Says("keeps its base")
		assert.Check(t, strings.Contains(w.lastJobFile("ann", "review", "changes.diff"), "unapproved"))
		w.leftNothing()
	})
}

func TestTheShellLoopReviewsWhatEitherLoopLeftUnapproved(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.start(cast{
			"maker": {"implement": "echo x >file$COUNT; git add .; git commit -qm work; answer Done."},
			"ann":   {"review#1": "reject"},
		})
		w.loop("--max-loop", "1").Run().Exits(1)
		w.Setenv("MAM_LOOP_PY", "0")
		w.loop().Run().OK()
		assert.Check(t, strings.Contains(w.lastJobFile("ann", "review", "changes.diff"), "file1"))
		w.loop().Run().OK()
		assert.Check(t, !strings.Contains(w.lastJobFile("ann", "review", "changes.diff"), "file2"))
	})
}

func TestCleanupRemovesOnlyAnApprovedRunsJobs(t *testing.T) {
	bothLoops(t, func(t *testing.T, w eitherLoop) {
		w.start(cast{"maker": nil, "ann": {"review#1": "reject"}})
		w.loop("--cleanup", "--max-loop", "1").Run().Exits(1)
		rejected := w.Jobs()
		assert.Equal(t, len(rejected), 2)
		w.loop("--cleanup", "--verbose").Run().OK().Says("Looks right.")
		assert.DeepEqual(t, w.Jobs(), rejected)
	})
}
