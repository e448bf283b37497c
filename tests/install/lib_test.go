package install

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// withLib runs bash code after the installed lib.sh.
func withLib(w *rig.World, code string) *rig.Command {
	return withLibAt(w, w.Path(".agents/skills/lib.sh"), code)
}

func withLibAt(w *rig.World, lib, code string) *rig.Command {
	return w.Command("bash", "-euc", `. "$1"; `+code, "bash", lib)
}

func TestControlRootIsWhereTheSkillsAreInstalled(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.RepoAt(awkwardPath))
	w.Git("worktree", "add", "-q", ".mam/worktrees/fix")
	w.Write("sub/folder/file", "")
	w.Must(os.Symlink(w.Repo, w.Dir+"/shortcut"))
	w.Must(os.CopyFS(w.Tmp+"/decoy/.agents/skills", os.DirFS(w.Path(".agents/skills"))))
	w.Must(os.CopyFS(w.Tmp+"/mam-loop-freeze.abc", os.DirFS(w.Path(".agents/skills"))))
	const show = `printenv MAM_REAL_ROOT`
	for _, command := range []*rig.Command{
		withLib(w, show).In(w.Home).With("MAM_REAL_ROOT=" + w.Home),
		withLibAt(w, ".agents/skills/lib.sh", show).With("CDPATH=" + w.Tmp + "/decoy"),
		withLibAt(w, w.Dir+"/shortcut/.claude/skills/multi-agent-mux-stop/../lib.sh", show),
		withLibAt(w, ".agents/skills/lib.sh", show).In(".mam/worktrees/fix"),
		withLibAt(w, w.Tmp+"/mam-loop-freeze.abc/lib.sh", show).In(w.Home).With("MAM_REAL_ROOT=" + w.Repo),
		w.Command("bash", "-euc", `mkdir gone; cd gone; rmdir ../gone; . "$0"; `+show, w.Path(".agents/skills/lib.sh")).
			In(w.Home),
		withLibAt(w, w.Checkout+"/skills/lib.sh", show).In("sub/folder"),
	} {
		result := command.Run().OK()
		assert.Equal(t, result.Stdout, w.Repo+"\n", result)
	}
	w.Command("bash", "status.sh", "--json").In(".claude/skills/multi-agent-mux-status/scripts").Run().OK().
		Says("sessions")
}

func TestBinaryIsTheInstalledOneThenMAMBINThenPATH(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	w.Write(w.Home+"/mam", "#!/bin/sh\necho from MAM_BIN")
	w.Write(w.Bin+"/mam", "#!/bin/sh\necho from PATH")
	status := func() rig.Result { return w.Wrapper("status.sh", "--json").With("MAM_BIN=" + w.Home + "/mam").Run() }
	status().OK().Says("sessions")
	w.Must(os.Remove(w.Path(installed)))
	status().OK().Says("from MAM_BIN")
	w.Must(os.Remove(w.Home + "/mam"))
	status().OK().Says("from PATH")
	w.Must(os.Remove(w.Bin + "/mam"))
	w.Must(os.Remove(w.Path(manifest)))
	status().Exits(1).Says("deploy/install.sh " + w.Repo)
}

func TestThinWrappersNeedNoProgramButBash(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	wrapper := w.Wrapper("multi-agent-mux-delegate-job").Cmd.Path
	w.Command("bash", wrapper, "list").With("PATH=/nowhere").Run().OK()
	w.Command("bash", wrapper).With("PATH=/nowhere").Run().Exits(2).Says("a command is missing")
}

func TestLoopLockIsHeldUntilReleased(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	w.Must(os.RemoveAll(w.Path(".mam/locks")))
	const rival = `bash -c '. .agents/skills/lib.sh; trap mam_release_loop_lock EXIT; mam_acquire_loop_lock loop' 9<&-`
	withLib(w, `mam_acquire_loop_lock reset
		`+rival+` || echo "first $?"
		grep -q reset .mam/loop-guard-active
		mam_release_loop_lock
		`+rival+`; echo "second $?"`).Run().OK().Says("a reset is running", "first 6", "second 0")
	assert.Assert(t, !w.Exists(".mam/loop-guard-active"))
}

func TestConfirmationNeedsATerminal(t *testing.T) {
	t.Parallel()
	withLib(rig.New(t, rig.OwnInstall()), `mam_confirm "Sure?"`).Input("y\n").Run().Exits(3).Says("Sure?", "--yes")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	w.Link("mam", w.Programs.Mam)
	w.Create(rig.Spec{Name: "critic"})
	for line, want := range map[string]string{
		"mam ins":                "install\n",
		"mam job sub":            "submit\n",
		"mam remove --pu":        "--purge-state\n",
		"mam install --so":       "\n",
		"mam stop --session ''":  "critic\n",
		"mam remove -- . ''":     "\n",
		"mam remove --yes . --j": "--json\n",
	} {
		result := w.Command("bash", "-c",
			`eval "$(mam completion bash)"; COMP_WORDS=(`+line+`); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			_mam_complete; echo "${COMPREPLY[*]}"`).Run().OK()
		assert.Equal(t, result.Stdout, want, line)
	}
	assert.Assert(t, w.Exists(installed), "completing a command ran it")
	w.Mam("stop", "--session", "--generate-bash-completion").Run().Exits(1)
	w.Mam("completion", "csh").Run().Exits(2)
}
