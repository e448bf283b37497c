package runs

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestWhatIsSharedHoldsNoSecretAndIsIgnored(t *testing.T) {
	const token = "tok-4f1c9e77"
	w := newTeam(t, rig.Jobs{"implement": "echo " + token + " >>work.txt; answer 'I used " + token + ".'"}, nil)
	w.Write(".agents/reports/mine.md", "My own file.\n")
	w.Setenv("API_TOKEN", token)
	w.Setenv("MAM_NOTIFY", "cat >>../heard")
	// A variable with such a name may also hold something that MAM must still recognise.
	w.Setenv("CACHE_KEY", w.Repo)
	failed := w.loop("--max-loop", "1", "--verify", `echo "got $API_TOKEN"; false`).Run().Exits(1)
	exported := strings.TrimSpace(w.Command("sh", "-c", "ls -d .agents/reports/2*").Run().OK().Stdout)
	w.Write(exported+"/thoughts.txt", "Mine.\n")
	w.Write(exported+"/summary.md", "Edited.\n")

	shared := failed.Stdout + failed.Stderr + w.Read("../heard")
	for _, args := range [][]string{{"report"}, {"report", "--json"}, {"report", "--html"}} {
		printed := w.Mam(args...).With("API_TOKEN=").Run().OK().Stdout
		assert.Check(t, cmp.Contains(printed, "got [masked]"), args)
		shared += printed
	}
	assert.Check(t, !strings.Contains(shared, token), shared)

	w.resume("--verify", "true").Run().OK()
	w.Mam("report", "--check").Run().OK()
	assert.Equal(t, w.Read(exported+"/thoughts.txt")+w.Read(exported+"/summary.md.edited"), "Mine.\nEdited.\n")
	w.Wrapper("run_loop.sh", "--task", "Use "+token).With("MAM_LOOP_PY=0").Run().OK()
	w.Command("grep", "-rl", token, ".agents/reports").Run().Exits(1)
	assert.Equal(t, w.Git("status", "--porcelain", "-uall", ".agents/reports"), "?? .agents/reports/mine.md")

	w.Must(os.Remove(w.Path(".agents/reports/.gitignore")))
	w.loop().Run().OK()
	assert.Assert(t, !w.Exists(".agents/reports/.gitignore"))
}

func TestBadInputCostsNoTurnAndLostOutputIsAnError(t *testing.T) {
	w := newTeam(t, nil, nil)
	w.Write("../task.txt", "\xc7\xd1\xb1\xdb")
	w.Mam("loop", "--task-file", "../task.txt").Run().Exits(2).Says("task.txt is not UTF-8")
	w.loop("--note", strings.Repeat("a", 64<<10+1)).Run().Exits(2).Says("the note is over the limit of 64 KiB")
	w.Write(".agents/mam/briefs/fix.md", "{{if .HasCreator}}{{.Tsak}}{{end}}")
	w.loop().Run().Exits(6).Says("fix.md", "Tsak")
	w.kinds(w.maker, "")

	if runtime.GOOS == "linux" {
		for _, command := range []string{"status", "status --json", "--help", "--version"} {
			w.Command("sh", "-c", `"$0" `+command+" >/dev/full", w.Programs.Mam).Run().Exits(1).Says("no space left")
		}
	}
}
