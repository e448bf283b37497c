package backlog

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// killAfter has the next call of git that matches a pattern kill the command that made it, once git has done its work.
func (w world) killAfter(pattern string, command *rig.Command) {
	w.t.Helper()
	w.Write(w.Dir+"/pattern", pattern)
	command.Run().Exits(-1)
}

// armKills gets a world ready for killAfter.
func (w world) armKills() {
	w.Intercept("git", "", fmt.Sprintf(`[ -z "${MAM_SESSION-}" ] && pattern=$(cat %[1]s/pattern 2>/dev/null) &&
		case " $* " in *" $pattern "*) rm %[1]s/pattern
			kill -KILL "$(sed -n 's/.*"pid": *\([0-9]*\).*/\1/p' %[2]s/.mam/loop-guard-active)";; esac`, w.Dir, w.Repo))
}

func TestLongAQueueRepeatsNothingAfterGitClean(t *testing.T) {
	w := newWorld(t)
	w.armKills()
	clean := func() {
		w.Mam("down").Run().OK()
		w.Git("clean", "-xdf")
		w.Mam("install", w.Repo).Run().OK()
		w.maker.Create().Run().OK()
		w.rev.Create().Run().OK()
	}
	w.Write("backlog.md", "- Make a.\n- Make hard.\n- Make c.\n")
	w.Commit("Mine")
	w.killAfter("commit", w.Mam("queue", "backlog.md", "--max-loop", "1"))
	clean()
	tasks := w.queue(1, "--max-loop", "1")
	clean()
	tasks[1].Rounds = 0 // The reviews of the parked task are forgotten.
	assert.DeepEqual(t, w.queue(1), tasks)
	assert.Equal(t, len(w.Jobs()), 0)

	w.follow(0, tasks[1])
	clean()
	w.queue(0)
	w.wantLog("Mine", "Make a.", "Make c.", "Make hard.")
}

func TestLongAKilledRunsAgentsEndWithTheNextCommandForIt(t *testing.T) {
	w := newWorld(t, rig.On(rig.Tmux{}))
	team := []string{"maker", "rev"}
	// The first call of tmux after the commit is for stopping the run's agents.
	w.Intercept("tmux", fmt.Sprintf(`if [ -e %[1]s/armed ] && [ -n "$(git -C %[2]s log main..side)" ]; then
		kill -KILL $PPID; exit 1; fi 2>/dev/null`, w.Dir, w.Repo), "")
	killed := func(args ...string) {
		w.Write(w.Dir+"/armed", "")
		w.Mam(append(args, "--worktree", "side")...).Run().Exits(-1)
		w.Must(os.Remove(w.Dir + "/armed"))
		assert.Assert(t, len(w.runningAgents()) > len(team))
	}
	killed("loop", "Make a.")
	w.ends(0, "land")
	assert.DeepEqual(t, w.runningAgents(), team)

	w.Write("backlog.md", "- Make b.\n")
	killed("queue", "backlog.md")
	w.queue(0, "--worktree", "side")
	assert.DeepEqual(t, w.runningAgents(), team)

	w.Write(".mam.yaml", "agents:\n- {name: maker, kind: claude, role: creator, command: scripted-agent, "+
		"fallback: {kind: custom, command: scripted-agent}}\n")
	w.Mam("up", "--trust").Run().OK()
	w.maker.SetJobs(rig.Jobs{"implement": "stop_failure rate_limit"})
	w.Agent(rig.Spec{Name: "maker-stand-in", Jobs: makerWith("signal standing-in; hang")})
	running := w.Mam("loop", "Make c.").Start()
	w.Await("standing-in")
	running.Signal(syscall.SIGKILL)
	running.Wait()
	w.ends(0, "undo")
	assert.DeepEqual(t, w.runningAgents(), team)
}

func TestLongLandingUndoingAndStepsOutliveAKill(t *testing.T) {
	w := newWorld(t)
	w.armKills()
	w.maker.SetJobs(makerWith(`echo "$name" >>README.md`))

	// A step's commit is found again, although the user has committed on top of it.
	w.Write(w.Dir+"/plan.md", "- Make a.\n- Make b.\n")
	w.killAfter("commit", w.Mam("loop", "--steps", "--plan-file", w.Dir+"/plan.md", "Do both."))
	w.Mam("undo").Run().Exits(6).Says("git revert")
	w.commitOwn("mine.txt", "mine\n")
	w.ends(0, "loop", "--resume")
	w.wantLog("Make a.", "Mine", "Make b.")

	// The run comes back whole, though parking and restoring were both cut short.
	rejected := w.ends(1, "loop", "--commit", "--max-loop", "1", "Make hard.")
	w.killAfter("checkout-index", w.Mam("undo"))
	w.killAfter("checkout-index", w.Mam("loop", "--resume", rejected.Run))
	w.killAfter("checkout-index", w.Mam("loop", "--resume", rejected.Run))
	w.follow(0, rejected)
	assert.Equal(t, w.Git("show", "HEAD:README.md"), "# A project\na\nb\nhard\nhard")

	w.ends(0, "loop", "--worktree", "side", "--verify-final", "cat mine.txt >>"+w.Dir+"/suite",
		"Make c.")
	w.commitOwn("mine.txt", "more\n")
	w.killAfter("checkout-index", w.Mam("land"))
	w.killAfter("commit", w.Mam("land"))
	w.ends(0, "land")
	w.wantLog("Make a.", "Mine", "Make b.", "Make hard.", "Mine", "Make c.")
	assert.Equal(t, w.Read(w.Dir+"/suite"), "mine\nmore\n", "the final verify runs once on each of the two trees")
	w.wantStatus("")
}
