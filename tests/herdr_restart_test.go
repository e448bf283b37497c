package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/herdrstandin"
	"multi-agent-mux/tests/rig"
	"multi-agent-mux/tests/rig/script"
)

const personsCommand = `sh -c 'touch "$HOME/began"; sleep 3600'` + "\r"

// restart is a herdr that was stopped while it knew the conversation of the agent "rev", and so will resume it.
type restart struct {
	*rig.World
	// bare is the `claude` that herdr runs by itself.
	rev, bare *rig.Agent
	before    rig.Session
}

func newRestart(t *testing.T) restart {
	w := onHerdr(t)
	r := restart{World: w, bare: w.Agent(rig.Spec{Name: "bare"})}
	r.install("claude", `HERDR_AGENT=claude MAM_SESSION=bare exec scripted-agent "$@"`)
	r.rev = w.Create(rig.Spec{
		Name: "rev", Kind: "claude", Flags: []string{"--model", "chosen-model", "--label", "team"},
	})
	r.rev.Submit("Work.").Run().OK()
	r.before = r.rev.Status()
	r.reportConversation(r.before.Pane.ID)
	w.Herdr("mam").Stop()
	w.Until("the agent ends with the server", func() bool { return !rig.Alive(r.before.Pane.PID) })
	return r
}

func (r restart) install(program, script string) {
	r.Write(r.Bin+"/"+program, "#!/bin/sh\n"+script+"\n")
	r.Must(os.Chmod(r.Bin+"/"+program, 0o700))
}

// reportConversation does what the hook of herdr's own integration does.
func (r restart) reportConversation(pane string) {
	r.Herdr("mam").Call("pane.report_agent_session", herdrstandin.Object{
		"pane_id": pane, "source": "herdr:claude", "agent": "claude", "agent_session_id": r.before.ConversationID,
	})
}

// comeBack returns the pid of herdr's copy.
func (r restart) comeBack() int {
	r.StartHerdr("mam")
	return r.bare.Launch().PID
}

func (r restart) wantOneCopyWithItsSettings(t *testing.T) {
	t.Helper()
	now, launch := r.rev.Status(), r.rev.Launch()
	assert.Equal(t, now.Status+" "+now.State+" "+now.Drift+now.Label, "running idle team")
	assert.Equal(t, now.ConversationID, r.before.ConversationID)
	assert.Assert(t, cmp.Len(r.rev.Log(script.Started), 2))
	assert.Assert(t, cmp.Contains(strings.Join(launch.Args, " "), "--model=chosen-model"))
	assert.DeepEqual(t, r.Mux.Panes(r.World), []string{now.Pane.ID})
	r.rev.Submit("Work on.").Run().OK()
	for _, bare := range r.bare.Log(script.Started) {
		assert.Assert(t, !rig.Alive(bare.PID) && bare.At.Before(launch.At))
	}
}

func TestMonitorTakesBackAnAgentThatHerdrResumed(t *testing.T) {
	r := newRestart(t)
	bare := r.comeBack()
	assert.Equal(t, r.rev.Status().Drift, "restored")
	r.Mam("monitor", "--dry-run").Run().OK().Says("rev: restored")
	assert.Assert(t, rig.Alive(bare))
	r.Mam("monitor", "--once").Run().OK().Says("resumed with its launch settings")
	r.wantOneCopyWithItsSettings(t)
}

func TestMonitorThatSawHerdrDownStillTakesTheAgentBack(t *testing.T) {
	r := newRestart(t)
	r.Mam("monitor", "--once").Run().OK()
	assert.Assert(t, !r.Herdr("mam").Running())
	r.comeBack()
	r.Mam("monitor", "--once").Run().OK()
	r.wantOneCopyWithItsSettings(t)
}

func TestResumeThatStartsHerdrMakesNoSecondCopy(t *testing.T) {
	r := newRestart(t)
	r.Mam("resume", "--all").Run().OK()
	r.wantOneCopyWithItsSettings(t)
}

func TestCopyThatComesLateIsStillTheOnlyOne(t *testing.T) {
	r := newRestart(t)
	r.install("slow-shell", `touch "$HOME/starting"; sleep 4; exec sh`)
	r.StartHerdr("mam", "SHELL="+r.Bin+"/slow-shell")
	r.Until("herdr sees no agent in the shell", func() bool {
		return r.Exists(r.Home+"/starting") &&
			(r.Herdr("mam").Snapshot().Panes[0].Agent == "" || len(r.bare.Live()) > 0)
	})
	r.Mam("resume", "--all").Run().OK()
	r.wantOneCopyWithItsSettings(t)
}

func TestServerThatDiesJustBeforeThePaneOpensLeavesNoSpareShell(t *testing.T) {
	r := newRestart(t)
	r.HerdrSite().ResumeNoAgents()
	signals, _ := filepath.Glob(r.Path(".mam/*/*/signals.ndjson"))
	assert.Assert(t, cmp.Len(signals, 1))
	// The shell holds resume back until the test has the lock that opening a pane needs.
	r.install("slow-shell", `touch "$HOME/starting"; until [ -e "$HOME/go" ]; do sleep 0.1; done; exec sh`)
	resume := r.rev.Resume().With("SHELL=" + r.Bin + "/slow-shell").Start()
	r.Until("the restored shell starts", func() bool { return r.Exists(r.Home + "/starting") })
	opening, err := os.Open(filepath.Join(filepath.Dir(r.Herdr("mam").Socket), "mam.lock"))
	r.Must(err)
	defer opening.Close()
	r.Until("the lock is free", func() bool {
		return syscall.Flock(int(opening.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	})
	r.Write(r.Home+"/go", "")
	r.Until("resume has cleared the old signals, just before it opens the pane", func() bool {
		return !r.Exists(signals[0])
	})
	r.Herdr("mam").Crash()
	r.Must(opening.Close())

	resume.Wait().OK()
	assert.DeepEqual(t, r.Mux.Panes(r.World), []string{r.rev.Status().Pane.ID})
	r.rev.Submit("Work on.").Run().OK()
}

func TestCopyThatHerdrCannotSeeIsTakenBack(t *testing.T) {
	r := newRestart(t)
	r.install("claude", `MAM_SESSION=bare exec scripted-agent "$@"`)
	r.comeBack()
	r.Until("herdr sees no agent", func() bool { return r.Herdr("mam").Snapshot().Panes[0].Agent == "" })
	r.Mam("monitor", "--once").Run().OK().Says("resumed with its launch settings")
	r.wantOneCopyWithItsSettings(t)
}

func TestShellThatOnlyRemembersTheConversationIsNoCopy(t *testing.T) {
	r := newRestart(t)
	r.HerdrSite().ResumeNoAgents()
	r.StartHerdr("mam")
	r.Mux.Type(r.World, r.before.Pane.ID, personsCommand)
	r.Until("the person's command runs", func() bool { return r.Exists(r.Home + "/began") })
	assert.Equal(t, r.rev.Status().Drift, "agent_gone")
	r.Mam("resume", "--all").Run().OK()
	assert.DeepEqual(t, r.Mux.Panes(r.World), []string{r.before.Pane.ID, r.rev.Status().Pane.ID})
}

func TestRestoredAgentIsNotTakenBackInMidTurn(t *testing.T) {
	r := newRestart(t)
	bare := r.comeBack()
	// The spinner must keep turning: herdr forgets a title from before it detected the agent.
	r.bare.SetJobs(rig.Jobs{script.Chat: `while sleep 0.3; do printf '\033]2;◐ busy\007\r' >/dev/tty; done`})
	r.Until("the copy takes input", func() bool {
		return strings.Contains(r.Mux.Screen(r.World, r.before.Pane.ID), "for shortcuts")
	})
	r.Mux.Type(r.World, r.before.Pane.ID, "A person's question.\r")
	r.Until("herdr sees work", func() bool { return r.Herdr("mam").Snapshot().Panes[0].Status == "working" })
	r.Mam("monitor", "--once").Run().OK().Says("restored; not changed")
	r.Mam("resume", "--session", "rev").Run().Exits(6).Says("mid-turn")
	assert.Assert(t, rig.Alive(bare))

	r.Mam("stop", "--session", "rev").Run().OK()
	assert.Assert(t, !rig.Alive(bare))
	r.Mam("monitor", "--once").Run().OK().Says("no drift")
	assert.Assert(t, cmp.Len(r.rev.Log(script.Started), 1))
}

func TestConversationInAPaneThatAPersonMadeTheirsIsLeftToThem(t *testing.T) {
	r := newRestart(t)
	bare := r.comeBack()
	r.Herdr("mam").Call("pane.rename", herdrstandin.Object{"pane_id": r.before.Pane.ID, "label": "mine"})
	r.Mam("resume", "--session", "rev").Run().Exits(6).Says("not its own")
	r.Mam("stop", "--session", "rev").Run().OK()
	assert.Assert(t, rig.Alive(bare))
	assert.Assert(t, cmp.Len(r.rev.Log(script.Started), 1))
}

func TestPaneThatReusesAnAgentsIDIsLeftAlone(t *testing.T) {
	w := onHerdr(t)
	server := w.Herdr("mam")
	old := w.Create(rig.Spec{Name: "rev"}).Status().Pane.ID
	w.Mux.ClosePane(w, old)
	server.Stop()
	w.StartHerdr("mam")
	workspace := server.Call("workspace.create", herdrstandin.Object{"cwd": w.Repo, "label": "mine"}).
		RootPane.WorkspaceID
	server.Call("layout.apply",
		herdrstandin.Object{"workspace_id": workspace, "root": herdrstandin.Object{"type": "pane", "cwd": w.Repo}})
	theirs := server.Snapshot().Panes
	assert.Equal(t, theirs[1].ID, old)

	w.Mam("monitor", "--once").Run().OK()
	w.Mam("resume", "--all").Run().OK()
	w.Mam("stop", "--session", "rev").Run().OK()
	assert.DeepEqual(t, server.Snapshot().Panes, theirs)
}

func TestResumeClosesARestoredShellOnlyIfItIsUnused(t *testing.T) {
	w := onHerdr(t)
	unused := w.Create(rig.Spec{Name: "one"}).Status().Pane.ID
	used := w.Create(rig.Spec{Name: "two"}).Status().Pane.ID
	w.Herdr("mam").Stop()
	w.StartHerdr("mam")
	w.Mux.Type(w, used, personsCommand)
	w.Until("the person's command runs", func() bool { return w.Exists(w.Home + "/began") })
	w.Mam("resume", "--all").Run().OK()
	panes := w.Mux.Panes(w)
	assert.Assert(t, len(panes) == 3 && slices.Contains(panes, used) && !slices.Contains(panes, unused), "%v", panes)
}

func TestCreateClosesTheShellThatHerdrRestoredUnderItsName(t *testing.T) {
	w := onHerdr(t)
	a := w.Create(rig.Spec{Name: "one"})
	w.Herdr("mam").Stop()
	a.Stop("--purge-conversation", "--yes").Run().OK()
	a.Create().Run().OK()
	assert.DeepEqual(t, w.Mux.Panes(w), []string{a.Status().Pane.ID})
}

func TestMonitorFollowsAnAgentThroughALiveHandOver(t *testing.T) {
	w := onHerdr(t)
	w.Setenv("HERDR_SCHEMA", "") // herdr cannot hand over a socket that the checking proxy holds
	rev := w.Create(rig.Spec{Name: "rev", Kind: "claude"})
	w.Herdr("mam").Call("server.live_handoff", herdrstandin.Object{})
	w.Until("the new server answers", func() bool {
		return strings.Contains(w.Mam("status").Run().Stdout, "pane_missing")
	})
	w.Mam("monitor", "--once").Run().OK().Says("found again")
	rev.Submit("Work.").Run().OK()
	assert.Assert(t, cmp.Len(rev.Log(script.Started), 1))
}
