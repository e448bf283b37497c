package backlog

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func (w world) runningAgents() (names []string) {
	for _, session := range w.Sessions() {
		if session.Status == "running" {
			names = append(names, session.Name)
		}
	}
	return names
}

func TestLongWorktreeRunsGoOnBesideEachOtherAndLand(t *testing.T) {
	w := newWorld(t)
	w.maker.SetJobs(makerWith(`echo "$name" >>log.txt; signal "at-$name"; await "$name"`))
	a := w.ends(0, "loop", "--worktree", "feature/a", "--detach", "Make a.")
	b := w.Wrapper("run_loop.sh", "--worktree", "b", "--json", "Make b.").Start()
	w.Await("at-a")
	w.Await("at-b")
	assert.Assert(t, !w.Exists(".mam/loop-guard-active") && !w.Exists(".mam/loop-checkpoint.json"))
	w.Mam("loop", "--worktree", "b", "Make c.").Run().Exits(6)
	w.Mam("loop", "stop").Run().Exits(2).Says("several runs")
	w.Mam("loop", "note", a.Run[len(a.Run)-6:], "Be", "brief.").Run().OK()
	w.Mam("loop", "wait", a.Run, "--timeout", "0").Run().Exits(124)
	w.Mam("status").Run().OK().Says("Make a.", "Make b.", "maker@feature+a")
	watch := w.Mam("status", "--watch").Start()
	watch.Prints("2 runs are going")
	watch.Signal(2)

	// A run in the main tree chooses none of their agents.
	w.maker.SetJobs(makerWith(""))
	w.ends(0, "loop", "--commit", "Make main.")
	w.ends(1, "loop", "--max-loop", "1", "Make hard.")
	w.ends(0, "undo")
	w.Signal("a")
	w.Signal("b")
	var ofB run
	b.Wait().OK().JSON(&ofB)
	a = w.follow(0, a)
	assert.Equal(t, a.Dir, w.Path(".mam/worktrees/feature+a"))
	assert.Equal(t, a.Commit, w.Git("rev-parse", "feature/a"))
	assert.DeepEqual(t, w.runningAgents(), []string{"maker", "rev"})
	w.wantLog("Make main.")

	// The branch has moved, so the combined tree is reviewed. While it is rejected, the branch stays as it is.
	w.rev.SetJobs(rig.Jobs{"review": "reject"})
	w.ends(1, "land", a.Run, "--max-loop", "1")
	w.wantLog("Make main.")
	w.wantStatus("")
	w.rev.SetJobs(rig.Jobs{"review": review})
	w.follow(0, a)
	w.Mam("land", a.Run).Run().OK().Says("already")

	// The second change conflicts with the first.
	w.maker.SetJobs(rig.Jobs{
		"implement": `grep -q 'Conflicts to resolve' "$BRIEF" && printf 'a\nb\n' >log.txt; answer Ok`,
	})
	w.ends(0, "land")
	w.wantLog("Make main.", "Make a.", "Make b.")
	assert.Equal(t, w.Git("show", "HEAD:log.txt", "HEAD:a.txt", "HEAD:b.txt"), "a\nb\ndraft a\ndraft b")
	w.Mam("land").Run().Exits(1).Says("yet to land")

	w.Write(ofB.Dir+"/mine.txt", "mine\n")
	w.Mam("prune", "--older-than", "0").Run().OK().Says("1 worktrees")
	assert.Assert(t, !w.Exists(a.Dir) && w.Exists(ofB.Dir+"/mine.txt"))
}

const teamWithSetup = `agents:
  - {name: maker, kind: custom, role: creator, command: scripted-agent, setup: "echo built >built.txt"}
  - {name: rev, kind: custom, role: reviewer, command: scripted-agent, focus: Look at the names.}
`

func TestAWorktreeRunNeedsOnlyTheTeamFile(t *testing.T) {
	t.Parallel()
	w := world{World: rig.New(t), t: t}
	w.maker = w.Agent(rig.Spec{Name: "maker", Jobs: makerWith("[ -e built.txt ] || exit")})
	w.Agent(rig.Spec{Name: "rev", Jobs: rig.Jobs{"review": `grep -q 'at the names' "$BRIEF" && ` + review}})
	w.Write(".mam.yaml", teamWithSetup)
	w.Mam("up", "--trust").Run().OK()
	w.Mam("down").Run().OK()
	w.Mam("loop", "--worktree", "", "Make a.").Run().Exits(2)
	w.Mam("loop", "--worktree", "a b", "Make a.").Run().Exits(1).Says("not a valid branch")

	rejected := w.ends(1, "loop", "--worktree", "topic", "--max-loop", "1", "--reviewer", "rev", "Make hard.")
	assert.Equal(t, len(w.runningAgents()), 0)
	w.Mam("land", rejected.Run).Run().Exits(6).Says("no approved commit")
	approved := w.follow(0, rejected)
	assert.Assert(t, !w.Exists(".mam/loop-result.json") && !w.Exists("hard.txt"))

	// The branch has not moved, so the very commit lands, beside the user's own edit.
	w.Write("README.md", "mine\n")
	assert.Equal(t, w.follow(0, approved).Commit, w.Git("rev-parse", "HEAD"))
	assert.Equal(t, w.Git("show", "--name-only", "--format=%H"), approved.Commit+"\n\nhard.txt")
	w.wantStatus("M README.md\n?? .mam.yaml")
}

func TestLongOtherCommitsComeAlongOnlyReviewed(t *testing.T) {
	t.Parallel()
	w := world{World: rig.New(t), t: t}
	w.maker = w.Agent(rig.Spec{Name: "maker", Jobs: makerWith("")})
	w.Agent(rig.Spec{Name: "rev", Jobs: rig.Jobs{"review": review}})
	w.Write(".mam.yaml", strings.Replace(teamWithSetup, `, setup: "echo built >built.txt"`, "", 1))
	w.Mam("up", "--trust").Run().OK()
	w.Mam("down").Run().OK()

	// Each commit of a queue was approved as it is, so all of them land.
	w.Write("backlog.md", "- Make a.\n- Make b.\n")
	w.queue(0, "--worktree", "night")
	w.Mam("land").Run().OK()
	w.wantLog("Make a.", "Make b.")
	w.Must(os.Remove(w.Path("backlog.md")))

	w.Git("switch", "-qc", "theirs")
	w.commitOwn("theirs.txt", "draft hard\n")
	w.Git("switch", "-q", "main")
	w.ends(0, "loop", "--worktree", "theirs", "Make c.")
	assert.Equal(t, w.ends(1, "land", "--max-loop", "1").Outcome, "rejected")
	w.wantLog("Make a.", "Make b.")
	assert.Equal(t, len(w.runningAgents()), 0)

	// The agents of a landing that was killed as they started are stopped, though the team does the next one.
	w.maker.Script.Start = `case $MAM_SESSION in *@*) signal starting; hang;; esac`
	w.maker.SetJobs(makerWith(""))
	killed := w.Mam("land").Start()
	w.Await("starting")
	killed.Signal(syscall.SIGKILL)
	killed.Wait()
	w.Mam("up").Run().OK()
	w.ends(1, "land", "--max-loop", "1")
	assert.DeepEqual(t, slices.Sorted(slices.Values(w.runningAgents())), []string{"maker", "rev"})
}

func TestLongAWorktreeQueueIsWaitedForAndLandsWhole(t *testing.T) {
	w := newWorld(t)
	w.Write("backlog.md", "- Make a.\n- Make b.\n")
	w.Commit("Mine")
	w.maker.SetJobs(makerWith(`[ "$name" != b ] || { signal at-b; await b; }`))
	w.Mam("queue", "backlog.md", "--worktree", "night", "--detach").Run().OK()
	w.Await("at-b")
	w.ends(0, "loop", "--commit", "Make main.")
	w.Mam("loop", "wait", "--timeout", "0").Run().Exits(124)
	w.Mam("loop", "stop").Run().OK().Says("mam queue FILE --worktree night")
	w.Signal("b")
	w.queue(0, "--worktree", "night")

	w.ends(0, "land")
	assert.Assert(t, strings.Contains(w.Git("log", "-1"), "1. Make a.\n    2. Make b."), w.Git("log", "-1"))
	w.Mam("land").Run().Exits(1).Says("yet to land")
}

func TestAnEarlierApprovalDoesNotPassForAWorktreeRunThatWasKilledAsItStarted(t *testing.T) {
	w := newWorld(t)
	w.ends(0, "loop", "Make a.")
	w.Intercept("git", `case "$*" in *"worktree add"*) kill -KILL $PPID; exit 1;; esac`, "")
	w.Mam("loop", "--worktree", "side", "Make b.").Run()
	w.Mam("loop", "wait").Run().Exits(1).Says("killed")
}

func TestLongPruneKeepsIgnoredFilesAndGoesOnPastDamage(t *testing.T) {
	w := newWorld(t)
	w.Write(".gitignore", ".env\n*.o\n")
	w.Commit("Ignore what is local")
	w.maker.SetJobs(makerWith("echo built >a.o"))
	a := w.ends(0, "loop", "--worktree", "a", "Make a.")
	w.ends(0, "land")
	w.Write(a.Dir+"/.env", "mine\n")
	w.Mam("prune", "--older-than", "0", "--dry-run").Run().OK().Says("no run wrote: .env\n", "0 worktrees")
	w.Must(os.Remove(a.Dir + "/.env"))

	w.Write(".agents/reports/"+a.Run+"/run.json", "{")
	w.Mam("report", a.Run).Run().OK().Says("Make a.")
	w.Write(".mam/jobs/20260101-120000000-abcdef/job.json", "{")
	w.Mam("job", "list").Run().OK().Says("warning")
	old := w.ends(0, "loop", "--commit", "Make b.")
	w.Write(".agents/reports/"+old.Run+"/run.json", "{")
	w.Write(".mam/runs/"+old.Run+"/state.json", "{")
	w.Mam("doctor").Run().Says("a run cannot be read")
	w.Mam("prune", "--older-than", "0", "--dry-run").Run().OK().Says("cannot be read", "1 runs, 0 jobs")
	w.Must(errors.Join(os.RemoveAll(w.Path(".agents/reports/"+old.Run)), os.RemoveAll(w.Path(".mam/runs/"+old.Run))))
	w.Mam("prune", "--older-than", "0").Run().OK().Says("1 worktrees", "a job that cannot be read stays")
}
