package team

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

// branchedPair has a creator in a worktree and a relative folder, since both are stored as absolute paths.
const branchedPair = `agents:
  - {name: maker, kind: claude, role: creator, worktree: work, writable: [cache]}
  - {name: rev, kind: custom, role: reviewer, command: scripted-agent}
`

func TestACopyLeavesTheOriginalAloneAndStartsItsOwnTeam(t *testing.T) {
	w := newWorld(t, branchedPair)
	w.rev.SetJobs(rig.Jobs{"review#1": "reject"})
	w.up().OK()
	w.loop("--max-loop", "1").Run().Exits(1)
	w.rev.SetJobs(nil)
	w.Write(rig.ResetSpecFile, "the original's unfinished reset")
	copied := w.Dir + "/copy"
	w.Command("cp", "-a", w.Repo, copied).Run().OK()
	inCopy := func(args ...string) rig.Result { return w.Mam(args...).In(copied).Run() }
	files, team, tip := w.Fingerprint(), w.Sessions(), w.Git("rev-parse", "work")

	assert.Assert(t, !strings.Contains(inCopy("doctor").Stdout, "maker has drifted"))
	inCopy("down").OK().Says("a copy of "+w.Repo, "no agent is running")
	inCopy("loop", "--resume", "--max-loop", "2").Exits(6)
	inCopy("reset", "--yes").OK().Says("nothing to reset")
	inCopy("up").Exits(3)
	inCopy("up", "--trust").OK()
	assert.Equal(t, w.maker.Launch().Dir, copied+"/.mam/worktrees/work")
	inCopy("loop", "--resume", "--max-loop", "2").OK()
	w.Git("-C", copied+"/.mam/worktrees/work", "commit", "-q", "--allow-empty", "-m", "In the copy")
	inCopy("stop", "--session", "maker", "--purge-conversation", "--yes").OK()
	inCopy("down").OK()

	assert.DeepEqual(t, w.Fingerprint(), files)
	assert.DeepEqual(t, w.Sessions(), team)
	assert.Equal(t, w.Git("rev-parse", "work"), tip)
	assert.Assert(t, w.Git("-C", copied, "rev-parse", "work") != tip)
	assert.Assert(t, !strings.Contains(w.Git("worktree", "list"), copied))
	assert.Assert(t, w.Transcripts()[w.maker.ID()] != "")
}

func (w world) rename(to string) {
	w.Must(os.Rename(w.Repo, w.Dir+"/"+to))
	w.Repo = w.Dir + "/" + to
}

func TestAMovedRepositoryGoesOn(t *testing.T) {
	w := newWorld(t, branchedPair)
	w.rev.SetJobs(rig.Jobs{"review#1": "reject"})
	w.up().OK()
	w.loop("--max-loop", "1").Run().Exits(1)
	w.rev.SetJobs(nil)
	id, former := w.maker.ID(), w.Repo
	w.Mam("down").Run().OK()

	w.rename("moved")
	w.Mam("up").Run().OK().Says("has moved here", "resumed")
	assert.Equal(t, w.maker.ID(), id)
	assert.Equal(t, w.maker.Launch().Dir, w.Path(".mam/worktrees/work"))
	w.Mam("loop", "--resume", "--max-loop", "2").Run().OK()
	w.Mam("report", "--check").In(".mam/worktrees/work").Run().OK()
	w.Git("clone", "-q", ".", former)
	w.Mam("install", former).Run().OK()
	w.Mam("up").In(former).Run().Exits(3)

	// Agents that run through a move have lost their paths, and a CLI may not find its conversation in the new folder.
	w.rename("moved again")
	w.loop().Run().Exits(6).Says("the repository has moved", "mam up")
	w.maker.Script.Forgetful = true
	w.maker.SetJobs(nil)
	w.results(0, "maker started anew, rev resumed").Says("begins a new conversation")
	assert.Assert(t, w.maker.ID() != id && w.Transcripts()[id] != "")
	assert.Equal(t, len(w.maker.Live())+len(w.rev.Live()), 2)
}

func TestAgentsAreFoundAfterGitClean(t *testing.T) {
	w := newWorld(t, pair)
	w.up().OK()
	w.maker.Submit("Begin.").Run().OK()
	id := w.maker.ID()
	clean := func() {
		w.Git("clean", "-xdfq")
		w.Mam("install", w.Repo).Run().OK()
	}

	clean()
	w.doctor(1, "problem leftovers: maker gets no work.*`mam up`")
	w.loop().Run().Exits(6).Says("state was deleted")
	w.results(0, "maker resumed, rev resumed")
	assert.Equal(t, w.maker.ID(), id)

	clean()
	w.Mam("remove").Run().Exits(6).Says("agents are running")
	w.Mam("down").Run().OK().Says("maker is stopped", "rev is stopped")
	assert.Equal(t, len(w.maker.Live())+len(w.rev.Live())+len(w.Mux.Panes(w.World)), 0)

	clean()
	assert.Assert(t, cmp.Len(w.Sessions(), 0))
}

func TestAnAgentWhoseFolderWasReplacedGetsNoWork(t *testing.T) {
	w := newWorld(t, pair)
	w.up().OK()
	w.Must(os.Rename(w.Repo, w.Dir+"/old"))
	w.Command("cp", "-a", w.Dir+"/old", w.Repo).In(w.Dir).Run().OK()

	w.loop().Run().Exits(6).Says("was deleted or replaced")
	w.Wrapper("run_loop.sh", "--task", "Work.").With("MAM_LOOP_PY=0").Run().Says("was deleted or replaced")
	w.maker.Submit("Work.").Run().Exits(6).Says("mam resume --session maker")
	assert.Assert(t, cmp.Len(w.Jobs(), 1), "only the custom agent's onboarding")
	w.Mam("resume", "--all").Run().OK().Says("maker: restarting")
	w.loop().Run().OK()
	assert.Assert(t, w.Exists("work.txt") && !w.Exists(w.Dir+"/old/work.txt"))
}

func TestALinkedWorktreeAnywhereIsJudgedByItsOwnTree(t *testing.T) {
	w := newWorld(t, pair)
	w.up().OK()
	side := w.Dir + "/side"
	w.Git("worktree", "add", "-q", side)
	w.Write(side+"/sub/theirs.txt", "Theirs.\n")
	w.Write("mine.txt", "Mine.\n")

	w.Mam("review").In(side + "/sub").Run().OK()
	diff := w.Read(w.JobFile(w.rev.Job(2).ID, "changes.diff"))
	assert.Assert(t, strings.Contains(diff, "+Theirs.") && !strings.Contains(diff, "Mine."), diff)
	w.Mam("report", "--check").In(side).Run().OK()
	w.Mam("report", "--check").Run().Exits(1)
	w.loop().In(side).Run().Exits(6).Says("0 creators work in this worktree")
	w.Command(side + "/.agents/skills/multi-agent-mux-status/scripts/status.sh").In(side).Run().OK().Says("maker")
	assert.Assert(t, !w.Exists(side+"/.mam"))
}

func TestALostSocketIsFoundAndMadeAgain(t *testing.T) {
	w := newWorld(t, pair, rig.On(rig.Tmux{}))
	w.up().OK()
	socket := w.maker.Row()["socket"].(string)
	for _, command := range []*rig.Command{
		w.Mam("up"), w.Mam("resume", "--all"), w.Mam("monitor", "--once"), w.loop(),
		w.Agent(rig.Spec{Name: "third"}).Create(), w.Mam("stop", "--session", "third"),
	} {
		w.Must(os.RemoveAll(filepath.Dir(socket)))
		assert.Equal(t, w.maker.Status().Drift, "socket_lost")
		command.Run().OK()
		assert.Equal(t, w.maker.Status().Drift, "")
	}
	assert.Assert(t, cmp.Len(w.maker.Log(script.Started), 1))

	w.Must(os.Remove(socket))
	w.doctor(1, "problem leftovers: the socket .* is gone.*`mam up`")
	// Another repository's server may take the path first. Then only a restart reaches the agents.
	w.Tmux("-f", "/dev/null", "new-session", "-d", "sleep 600").Run().OK()
	w.results(0, "maker resumed, rev resumed").Says("can no longer be reached")
	assert.Equal(t, len(w.maker.Live())+len(w.rev.Live()), 2)
}
