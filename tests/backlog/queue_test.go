package backlog

import (
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

const threeTasks = "# Tonight\n\n- [x] Make old.\n- Make a.\n- Make hard.\n- Make c.\n"

func TestARejectionSinksNoOtherTask(t *testing.T) {
	w := newWorld(t)
	w.Write("backlog.md", threeTasks)
	w.maker.SetJobs(makerWith(`echo "$name" >>log.txt; git add -A; git commit -qm wip`))
	first := w.maker.Status().ConversationID
	w.Mam("queue", "backlog.md", "--max-loop", "1").Run().Exits(1).
		Says("rejected, parked", "mam loop --resume", "1 of 3 tasks are not approved")
	w.wantLog("Make a.", "Make c.")
	w.wantStatus("?? backlog.md")
	assert.Equal(t, w.Read("backlog.md"), threeTasks)
	assert.Equal(t, w.Read("log.txt"), "a\nc\n")
	assert.Assert(t, w.maker.Status().ConversationID != first)
	assert.Check(t, cmp.Contains(w.Read(".mam/agent-sessions.yaml"), first))

	jobs := len(w.Jobs())
	tasks := w.queue(1)
	assert.Equal(t, len(w.Jobs()), jobs, "a second call repeats nothing")
	w.Mam("loop", "wait").Run().Exits(1).Says("rejected, parked")

	// The parked change meets that of the later task in log.txt.
	w.maker.SetJobs(makerWith(
		`grep -q log.txt "$BRIEF" && grep -q '<<<<<<<' log.txt && printf 'a\nc\nhard\n' >log.txt`))
	assert.Equal(t, w.follow(0, tasks[1]).Rounds, 2)
	w.wantLog("Make a.", "Make c.", "Make hard.")
	assert.Equal(t, w.Git("show", "HEAD:log.txt", "HEAD:hard.txt"), "a\nc\nhard\nfinal hard")
	w.queue(0)
}

func TestABacklogIsReadAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	const want = "1. Make a.\n2. Make b.\n   ```\n   - code\n   ```\n"
	plain := "# Title\n\nProse.\n\n* Make a.\n* Make b.\n  ```\n  - code\n  ```\n"
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(windows)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	file := w.Dir + "/outside.md"
	marked := "\ufeff" + windows[strings.Index(windows, "*"):]
	for _, saved := range []string{plain, windows, marked, string(wide)} {
		w.Write(file, saved)
		assert.Equal(t, w.Mam("queue", file, "--dry-run").Run().OK().Stdout, want)
	}
	for saved, cause := range map[string]string{
		"": "has no task", "# Title\n\nProse.\n": "has no task", "- [x] Done.\n": "is ticked",
		"- caf\xe9\n": "not UTF-8",
	} {
		w.Write(file, saved)
		w.Mam("queue", file).Run().Exits(2).Says(cause)
	}
	w.Mam("queue", "missing.md").Run().Exits(2).Says("missing.md")
}

func TestAQueueRefusesAWrongNameBeforeItTouchesAnAgent(t *testing.T) {
	w := newWorld(t)
	w.Write("backlog.md", "- Make a.\n")
	before := w.Session("maker").Pane
	for _, flags := range []string{"--creator typo", "--reviewer typo", "--reviewer typo --worktree side"} {
		w.Mam(strings.Fields("queue backlog.md " + flags)...).Run().Exits(6).Says(`no agent is named "typo"`)
	}
	assert.Equal(t, w.Session("maker").Pane, before)
	assert.Assert(t, !w.Exists(".mam/worktrees/side"))
}

func TestLongALimitOrALoginPausesTheQueue(t *testing.T) {
	w := newWorld(t)
	w.Write("backlog.md", "1. Make a.\n2. Make ask.\n3. Make c.\n4. Make d.\n")
	for _, trouble := range []string{"rate_limit", "authentication_failed"} {
		w.maker.SetJobs(makerWith(
			`case $name in c) stop_failure ` + trouble + `;; ask) answer '[QUESTION]' Why; exit;; esac`))
		tasks := w.queue(7, "--keep-context")
		assert.Check(t, cmp.Contains(tasks[1].Next, "--note"))
		assert.Assert(t, tasks[1].Parked && tasks[2].Outcome == "needs_person" && tasks[3].Run == "", "%+v", tasks)
	}
	w.Mam("status").Run().OK().Says("Queue backlog.md: 1 approved, 1 not approved, 2 to do", "waiting")

	// The user puts a new task first, and drops the last.
	w.Write("backlog.md", "- Make new.\n- Make a.\n- Make c.\n")
	w.maker.SetJobs(makerWith(""))
	w.queue(0, "--keep-context")
	w.wantLog("Make a.", "Make c.", "Make new.")
}

func TestLongAUserWhoWorksBesideAQueueLosesNothing(t *testing.T) {
	w := newWorld(t)
	w.Write("backlog.md", "- Make a.\n- Make hard.\n- Make c.\n")
	w.Commit("Mine")
	w.maker.SetJobs(makerWith(`signal "at-$name"; await "$name"`))
	w.Write("dirty.txt", "mine\n")
	w.Mam("queue", "backlog.md", "--detach").Run().Exits(6).Says("dirty.txt")
	w.Must(os.Remove(w.Path("dirty.txt")))
	w.Mam("queue", "backlog.md", "--max-loop", "1", "--detach").Run().OK()

	w.Await("at-a")
	w.commitOwn("one.txt", "one\n")
	w.Mam("status").Run().OK().Says("running", "3 to do")
	w.Signal("a")

	w.Await("at-hard")
	w.commitOwn("two.txt", "two\n")
	w.Write("backlog.md", w.Read("backlog.md")+"- Make d.\n")
	w.Signal("hard")

	w.Await("at-c")
	w.Git("switch", "-qc", "other")
	w.Signal("c")
	w.Mam("loop", "wait").Run().Exits(7).Says("began on main", "paused")
	w.Mam("queue", "backlog.md").Run().Exits(7).Says("switch back")
	w.wantLog("Mine", "Mine", "Make a.", "Mine")

	w.Git("switch", "-q", "main")
	w.Mam("-C", "repo", "queue", "backlog.md", "--detach").In("..").Run().OK()
	w.Await("at-d")
	w.Mam("loop", "stop").Run().OK().Says("mam queue")
	w.Mam("loop", "wait").Run().Exits(143)
	w.Signal("d")
	w.queue(1)
	w.wantLog("Mine", "Mine", "Make a.", "Mine", "Make c.", "Make d.")
	w.wantStatus("M backlog.md")
	assert.Equal(t, w.Read("one.txt")+w.Read("two.txt"), "one\ntwo\n")
}

func TestLongAHalfBuiltPlanIsNotTakenForApprovedAfterGitClean(t *testing.T) {
	w := newWorld(t)
	w.Create(rig.Spec{Name: "boss", Role: "planner", Jobs: rig.Jobs{"plan": `answer '1. Make a.' '2. Make b.'`}})
	w.maker.SetJobs(rig.Jobs{
		"implement": `grep -q 'step 2 of' "$BRIEF" && { signal second; await never; }; ` + implement + done,
	})
	w.Write("backlog.md", "- Do it all.\n")
	flags := []string{"--steps", "--plan", "--plan-talk", "0", "--keep-context"}
	w.Mam(append([]string{"queue", "backlog.md", "--detach"}, flags...)...).Run().OK()
	w.Await("second")
	w.Mam("loop", "stop").Run().OK()
	w.wantLog("Make a.")
	w.Must(os.RemoveAll(w.Path(".mam/runs")))
	w.Must(os.RemoveAll(w.Path(".agents/reports")))

	w.maker.SetJobs(rig.Jobs{"implement": "echo draft hard >hard.txt; answer Done."})
	w.queue(1, append(flags, "--max-loop", "1")...)
}

func TestADetachedQueueThatDiesAsItStartsIsAnError(t *testing.T) {
	w := newWorld(t)
	w.Write("backlog.md", "- Make a.\n")
	w.Intercept("git", `! grep -qs holder "$RIG_WORLD/repo/.mam/loop-guard-active" || kill -KILL $PPID`, "")
	w.Mam("queue", "backlog.md", "--detach").Run().Exits(1).Says("before its first task")
}
