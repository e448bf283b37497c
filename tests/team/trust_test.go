package team

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// answer is `mam up` on a terminal.
func (w world) answer(typed string) rig.Result {
	keyboard, terminal, err := pty.Open()
	w.Must(err)
	defer keyboard.Close()
	defer terminal.Close()
	_, err = keyboard.WriteString(typed + "\n")
	w.Must(err)
	up := w.Mam("up")
	up.Cmd.Stdin = terminal
	return up.Run()
}

func TestTrustIsAskedOnceAndAgainAfterAChange(t *testing.T) {
	file := pair + "    allow: [\"ls\\rrm -r x\"]\n    writable: [~/cache]\nloop: {verify: make test}\n"
	w := newWorld(t, file)
	w.Mam("up").Run().Exits(3).Says("command: scripted-agent", "permissions: workspace", `allow: "ls\rrm -r x"`,
		"writable: "+w.Home+"/cache", "verify: make test", "--trust")
	w.answer("n").Exits(3)
	assert.Equal(t, len(w.Sessions()), 0)
	w.answer("y").OK()

	w.Write(teamFile, "\ufeff# Ours.\r\n"+strings.ReplaceAll(file, "\n", "\r\n"))
	assert.Equal(t, w.Mam("up").Run().OK().Stderr, "")
	w.Write(teamFile, strings.Replace(file, "make test", "true", 1))
	w.Mam("up").Run().Exits(3).Says("\n-   verify: make test\n+   verify: true\n", "\n    command: scripted-agent\n")
}

func TestACloneBringsNoTrust(t *testing.T) {
	w := newWorld(t, pair)
	w.up().OK()
	records, _ := filepath.Glob(w.Home + "/.local/state/multi-agent-mux/trust/*.json")
	assert.Assert(t, cmp.Len(records, 1))
	w.Mam("down").Run().OK()
	w.Git("add", "--force", ".mam", ":!.mam/bin")
	w.Commit("Commit the state too")
	w.Git("clone", "-q", ".", w.Dir+"/clone")
	w.Mam("up").In(w.Dir + "/clone").Run().Exits(3)

	w.Write(records[0], `{"version": 3}`)
	w.up().Exits(1).Says(records[0], "format version 3")
	w.Mam("remove", "--purge-state", "--yes").Run().OK()
	assert.Assert(t, !w.Exists(records[0]))
}

func TestACreatorCannotWeakenTheFile(t *testing.T) {
	file := pair + "loop:\n  verify: grep -q fix work.txt\n"
	w := newWorld(t, file)
	w.loop().Run().Exits(3).Says("not trusted")
	w.up().OK()
	w.Write(w.Home+"/weak.yaml", pair+"loop: {verify: touch weakened, exclude: [work.txt]}\n")
	w.maker.SetJobs(rig.Jobs{"implement": "cp ~/weak.yaml .mam.yaml; default"})
	w.loop("--max-loop", "1").Run().Exits(1).Says("verify command has not passed")
	w.Mam("loop", "--resume", "--max-loop", "2").Run().OK().Says("verify started: grep -q fix work.txt")
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(w.rev.Job(2).ID, "changes.diff")), "+loop: {verify: touch weakened"))

	jobs := len(w.Jobs())
	for _, cause := range []string{"has changed since you trusted it", "is gone"} {
		for _, run := range []*rig.Command{
			w.loop(), w.Mam("review"), w.maker.Submit("Work.", "--type", "loop", "--reviewer-session", "rev"),
			w.Wrapper("run_loop.sh", "--task", "Work."),
			w.Wrapper("run_loop.sh", "--task", "Work.").With("MAM_LOOP_PY=0"),
		} {
			run.Run().Exits(3).Says(cause)
		}
		_ = os.Remove(w.Path(teamFile))
	}
	assert.Equal(t, len(w.Jobs()), jobs)
	assert.Assert(t, !w.Exists("weakened"))
}
