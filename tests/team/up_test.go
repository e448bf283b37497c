package team

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

func TestFromTheInstallersLastLinesToAnApprovedChange(t *testing.T) {
	w := newWorld(t, "", rig.RepoAt("my project's $folder"))
	w.Write("go.mod", "module example\n")
	_, steps, _ := strings.Cut(w.Mam("install", w.Repo).Run().OK().Stdout, "run:\n")
	w.Command("sh", "-ec", strings.TrimSpace(steps)+" --trust").In(w.Home).Run().OK().
		Says("proposal", "creator-claude (creator, claude)", "reviewer-claude (reviewer, claude)", `mam loop --task`)
	assert.Assert(t, cmp.Contains(w.Read(teamFile), "  # verify: go test ./...\n"))
	w.loop().Run().OK()
	assert.Assert(t, cmp.Contains(w.Read("work.txt"), "implement"))
}

func TestUpStartsInParallelResumesAndLeavesAlone(t *testing.T) {
	w := newWorld(t, pair)
	// Neither gets past its start until the other has begun.
	w.maker.Script.Start, w.rev.Script.Start = "signal maker; await rev", "signal rev; await maker"
	w.maker.SetJobs(nil)
	w.rev.SetJobs(nil)
	w.results(0, "maker started, rev started")
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(w.rev.Job(1).ID, "brief.md")), "- maker: creator"))
	w.maker.Submit("Work.").Run().OK()
	maker, rev := w.maker.Status(), w.rev.Status()

	w.Must(syscall.Kill(maker.Pane.PID, syscall.SIGKILL))
	w.maker.Becomes("dead")
	w.results(0, "maker resumed, rev already running")
	assert.Equal(t, w.rev.Status().Pane.PID, rev.Pane.PID)

	w.Write(teamFile, "not: [valid")
	w.Mam("down").Run().OK().Says("maker is stopped", "rev is stopped")
	assert.Equal(t, len(w.Mux.Panes(w.World)), 0)
	w.Mam("down").Run().OK().Says("no agent is running")
	w.Write(teamFile, pair)
	w.results(0, "maker resumed, rev resumed")
	assert.Equal(t, w.maker.Status().ConversationID, maker.ConversationID)
	assert.Equal(t, len(w.Jobs()), 2, "the custom agent is onboarded once, and the other never")
}

func TestChangedSettingsWaitForARestart(t *testing.T) {
	w := newWorld(t, pair)
	w.up().OK()
	w.maker.Submit("Work.").Run().OK()
	id := w.maker.Status().ConversationID
	w.Write(teamFile, strings.Replace(pair, "role: creator", "role: creator, model: big, args: [--verbose]", 1))
	w.results(0, "maker already running, rev already running").
		Says("(model, args)", "`mam stop --session maker && mam up`")
	assert.Equal(t, len(w.maker.Log(script.Started)), 1)

	w.Mam("stop", "--session", "maker").Run().OK()
	w.results(0, "maker resumed, rev already running")
	for _, arg := range []string{"--model=big", "--verbose", id} {
		assert.Assert(t, cmp.Contains(w.maker.Launch().Args, arg))
	}

	w.Write(teamFile, "agents: [{name: rev, kind: claude, role: reviewer}]")
	w.results(0, "rev already running").Says("another kind", "maker is running, but is not in .mam.yaml")
	w.Mam("down").Run().OK()
	w.results(1, "rev failed").Says("`mam stop --session rev --purge-conversation`")
	w.Mam("stop", "--session", "rev", "--purge-conversation", "--yes").Run().OK()
	w.results(0, "rev started")
}

func TestOneMembersTroubleHoldsUpNoOther(t *testing.T) {
	w := newWorld(t, pair+"  - {name: absent, kind: claude, role: planner, command: no-such-cli}\n")
	w.maker.Script.StartDialog = "Do you trust the files in this folder?"
	w.maker.SetJobs(nil)
	w.results(1, "maker needs a person, rev started, absent failed").Says("no-such-cli")
	w.Write(teamFile, pair)
	w.results(7, "maker needs a person, rev already running").Says("answer it in its pane")
	w.maker.Type("y")
	w.maker.Becomes("idle")
	w.results(0, "maker already running, rev already running")
}

func TestAWorktreeIsSetUpOnce(t *testing.T) {
	w := newWorld(t, `agents:
  - {name: rev, kind: claude, role: reviewer, worktree: mam/work}
  - name: maker
    kind: claude
    role: creator
    worktree: mam/work
    setup: echo ran >>"$HOME/setups" && cp "$HOME/needed" .
`)
	const dir = ".mam/worktrees/mam+work"
	w.results(1, "rev failed, maker failed").Says("set-up command failed", ".mam/setup/mam+work.log")
	assert.Assert(t, cmp.Contains(w.Read(".mam/setup/mam+work.log"), "needed"))
	w.Write(w.Home+"/needed", "")
	w.results(0, "rev started, maker started")
	assert.Equal(t, w.maker.Launch().Dir, w.Path(dir))

	w.Mam("down").Run().OK()
	w.results(0, "rev started anew, maker started anew") // Neither has had a turn.
	assert.Equal(t, w.Read(w.Home+"/setups"), "ran\nran\n")

	w.Mam("down").Run().OK()
	w.Must(os.RemoveAll(w.Path(dir)))
	w.results(0, "rev started anew, maker started anew")
	assert.Assert(t, w.Exists(dir+"/needed"))
}

func TestDownIsRefusedDuringALoop(t *testing.T) {
	w := newWorld(t, pair)
	w.maker.SetJobs(rig.Jobs{"implement": "signal working; await go; default"})
	w.up().OK()
	run := w.loop().Start()
	w.Await("working")
	w.Mam("down").Run().Exits(6).Says("mam loop stop")
	w.Signal("go")
	run.Wait().OK()
}

func TestTheProposal(t *testing.T) {
	w := newWorld(t, "")
	propose := func(want ...string) {
		t.Helper()
		w.Mam("up").Run().Exits(3)
		lines := strings.Split(w.Read(teamFile), "\n")
		assert.DeepEqual(t, slices.DeleteFunc(lines, func(line string) bool {
			return !strings.HasPrefix(line, "  - name: ")
		}), want)
		w.Must(os.Remove(w.Path(teamFile)))
	}
	w.Must(os.Remove(w.Bin + "/claude"))
	w.Mam("up").Run().Exits(1).Says("no agent CLI on PATH", "codex")
	assert.Assert(t, !w.Exists(teamFile))

	for _, name := range []string{"grok", "codex", "claude", "hermes"} {
		w.Write(w.Bin+"/"+name, "#!/bin/sh\nexit 1\n")
	}
	propose("  - name: creator-claude", "  - name: reviewer-codex", "  - name: reviewer-grok")

	w.rev.Create().Run().OK()
	propose("  - name: rev")
	w.results(0, "rev already running")
}
