package formats

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// released is the commit of version 0.1.0.
const released = "abb146f"

// buildReleased builds that version with the scripted agent that speaks its protocol. Both are kept for the next time.
func buildReleased(t *testing.T) rig.Programs {
	programs := rig.Build(t)
	if exec.Command("git", "-C", programs.Checkout, "cat-file", "-e", released+"^{commit}").Run() != nil {
		t.Skipf("this copy lacks commit %s; a clone with the whole history has it", released)
	}
	dir := filepath.Join(programs.Checkout, ".cache", released)
	if _, err := os.Stat(dir); err != nil {
		build := exec.Command("bash", "-eo", "pipefail", "-c", `git archive "$0" | tar -x -C "$1"
			cd "$1"
			CGO_ENABLED=0 go build -buildvcs=false -trimpath -tags=urfave_cli_no_docs -o "$2.$$/" \
				./core/cmd/mam ./tests/cmd/scripted-agent
			mv "$2.$$" "$2"`, released, t.TempDir(), dir)
		build.Dir = programs.Checkout
		out, err := build.CombinedOutput()
		assert.NilError(t, err, "%s", out)
	}
	programs.Mam, programs.ScriptedAgent = dir+"/mam", dir+"/scripted-agent"
	return programs
}

// upgraded is a repository in which the released version has worked, and which has then been updated.
type upgraded struct {
	*rig.World
	maker, rev         *rig.Agent
	approved, rejected struct{ Run string }
	// conversation is the one that the unfinished reset has yet to delete.
	conversation string
}

func upgrade(t *testing.T, old rig.Programs) (w upgraded) {
	t.Parallel()
	w.World = rig.New(t, rig.On(rig.Tmux{}), rig.Bare())
	current := w.Programs
	w.Programs = old
	w.Mam("install", w.Repo).Run().OK()
	w.Programs.Mam = w.Path(".mam/bin/mam")
	w.Link("claude", w.ScriptedAgent)
	w.maker, w.rev = w.Agent(rig.Spec{Name: "maker"}), w.Agent(rig.Spec{Name: "rev"})
	w.Write(".mam.yaml", agentsSection+loopSection)
	w.Commit("Set the team up")
	w.Mam("up", "--trust").Run().OK()

	w.Wrapper("run_loop.sh", "--task", "Be approved.", "--json").Run().OK().JSON(&w.approved)
	w.Commit("Keep the approved change")
	w.maker.SetJobs(rig.Jobs{"implement": "echo UNSOUND >rejected.txt; answer Done."})
	w.rev.SetJobs(rig.Jobs{"review": "reject 'It is unsound.'"})
	w.Wrapper("run_loop.sh", "--task", "Be rejected.", "--json").Run().Exits(1).JSON(&w.rejected)

	w.conversation = w.maker.ID()
	holder := w.HoldOpen(w.Transcripts()[w.conversation])
	w.Wrapper("reset.sh", "--yes").Run().Exits(4)
	holder.Signal(syscall.SIGKILL)
	holder.Wait()

	// These are the changelog's steps. The old binary builds the new one, from this machine's caches.
	w.Mam("down").Run().OK()
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	w.Must(err)
	values := strings.Split(string(out), "\n")
	w.Link("go", values[0]+"/bin/go")
	w.Mam("update", "--from", w.Checkout).With("GOCACHE="+values[1], "GOMODCACHE="+values[2], "GOPROXY=off").Run().OK()
	w.Mam("loop", "--help").Run().Says("--verify-final")
	w.Git("add", ".agents", ".claude")
	w.Git("commit", "-qm", "Update MAM")

	w.ScriptedAgent = current.ScriptedAgent
	w.Link("claude", w.ScriptedAgent)
	w.Link("scripted-agent", w.ScriptedAgent)
	w.maker.SetJobs(nil)
	w.rev.SetJobs(nil)
	return w
}

func (w upgraded) finishReset(t *testing.T) {
	w.Wrapper("reset.sh", "--yes").Run().OK()
	assert.Check(t, w.maker.ID() != w.conversation && w.Transcripts()[w.conversation] == "")
	assert.Check(t, !w.Exists(rig.ResetSpecFile))
	w.Mam("up").Run().OK() // The old trust record answers.
}

func (w upgraded) lastDiff() string {
	jobs := w.rev.Jobs()
	return w.Read(w.JobFile(jobs[len(jobs)-1].ID, "changes.diff"))
}

func TestLongWhatTheReleasedVersionLeftIsFinishedAfterAnUpdate(t *testing.T) {
	t.Parallel()
	old := buildReleased(t)
	t.Run("the rejected run is resumed", func(t *testing.T) {
		w := upgrade(t, old)
		assert.Equal(t, printedJSON(w.World, "report", w.approved.Run)["outcome"], "approved")
		w.Mam("report", "--check", w.approved.Run).Run().Exits(1).Says("rejected.txt")
		w.Mam("report", "--check").Run().Exits(1).Says(w.rejected.Run, "approved nothing")
		w.Mam("loop", "wait").Run().Exits(1).Says("It is unsound.")
		w.finishReset(t)

		var resumed struct{ Run string }
		w.Wrapper("run_loop.sh", "--resume", "--max-loop", "2", "--json").Run().OK().JSON(&resumed)
		assert.Equal(t, resumed.Run, w.rejected.Run)
		assert.Check(t, cmp.Contains(w.lastDiff(), "+UNSOUND"))
		w.Mam("report", "--check").Run().OK()
	})
	t.Run("its edits are committed, and a new run starts", func(t *testing.T) {
		w := upgrade(t, old)
		w.Commit("Commit everything")
		w.finishReset(t)
		w.Mam("loop", "Do something else.").Run().OK()
		assert.Check(t, cmp.Contains(w.lastDiff(), "+UNSOUND"))
		assert.Check(t, !strings.Contains(w.lastDiff(), ".agents/"), "the update is the user's own commit")
	})
}
