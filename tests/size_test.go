package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

const mebibyte = 1 << 20

// enormous is far more than could be read within the rig's patience, so only a refusal that stops at the limit passes.
// Files of this size are sparse.
const enormous = 1 << 40

func prose(size int) string {
	const line = "- A line of text, `quoted` in part.\n"
	return strings.Repeat(line, size/len(line)+1)[:size-1] + "\n"
}

// capped is mam with 512 MiB of memory and 20 s of processor time, which its children inherit.
func capped(w *rig.World, args ...string) *rig.Command {
	const script = `ulimit -d 524288 && ulimit -t 20 && exec "$0" "$@"`
	return w.Command("sh", append([]string{"-c", script, w.Programs.Mam}, args...)...)
}

func TestLimitOfATaskOrPrompt(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	maker, rev := w.Create(rig.Spec{Name: "maker", Role: "creator"}), w.Create(rig.Spec{Name: "rev"})
	file := w.Dir + "/task.md"
	submit := []string{"job", "submit", "--agent-session", "rev", "--prompt-file", file}
	loop := []string{"loop", "--task-file", file}
	w.Write(file, prose(mebibyte))
	capped(w, submit...).Run().OK()
	for _, size := range []int64{mebibyte + 1, enormous} {
		w.Must(os.Truncate(file, size))
		capped(w, submit...).Run().Exits(2).Says("task.md", "1 MiB")
		capped(w, loop...).Run().Exits(2).Says("task.md", "1 MiB")
	}
	w.Command("sh", "-c", `yes | "$0" loop --task-file -`, w.Programs.Mam).Run().Exits(2).
		Says("standard input", "1 MiB")
	assert.Assert(t, cmp.Len(w.Jobs(), 1))

	tenth := prose(mebibyte / 10)
	w.Wrapper("run_loop.sh", "--task", tenth).Run().OK()
	for _, job := range []rig.Job{maker.Job(1), rev.Job(2)} {
		assert.Assert(t, strings.Contains(w.Read(w.JobFile(job.ID, "brief.md")), tenth), job.Kind)
	}
}

func TestLimitOfAReport(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	file, tenth := w.Dir+"/review.md", prose(16*mebibyte/10)
	w.Write(file, tenth)
	long := func(verdict string) string {
		return fmt.Sprintf(`{ cat %s; printf '\n[VERDICT: %s]\n'; } >"$REPORT"; finish`, file, verdict)
	}
	maker := w.Create(rig.Spec{Name: "maker", Role: "creator"})
	rev := w.Create(rig.Spec{
		Name: "rev", Jobs: rig.Jobs{"review#1": long("NOT PASS"), "review#2": long("PASS"), "task": ":"},
	})
	capped(w, "loop", "--task", "Work.").Run().OK()
	assert.Assert(t, strings.Contains(w.Read(w.JobFile(maker.Job(2).ID, "brief.md")), tenth),
		"the objection is cut short")

	job := rev.Detach()
	report := w.JobFile(job, "report.md")
	w.Write(report, "[VERDICT: PASS]\n")
	for _, size := range []int64{16*mebibyte + 1, enormous} {
		w.Must(os.Truncate(report, size))
		capped(w, "job", "done", job).Run().Exits(1).Says("report.md", "16 MiB")
		capped(w, "verdict", report).Run().Exits(1).Says("NOT PASS", "16 MiB")
	}
	assert.Equal(t, w.Job(job).Status, "running")
}

func TestLimitOfTheRegistry(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var tenth strings.Builder
	tenth.WriteString("version: 1\nsessions:\n")
	rows := 0
	for ; tenth.Len() < 16*mebibyte/10; rows++ {
		fmt.Fprintf(&tenth, "- {name: old%d, agent: claude, role: reviewer, status: terminated, mux: tmux, "+
			"server: mam, label: %s}\n", rows, strings.Repeat("x", 600))
	}
	w.Write(rig.RegistryFile, tenth.String())
	a := w.Create(rig.Spec{Name: "rev"})
	a.Submit("Work.").Run().OK()
	assert.Assert(t, cmp.Len(w.Sessions(), rows+1))

	for _, size := range []int64{16*mebibyte + 1, enormous} {
		w.Must(os.Truncate(w.Path(rig.RegistryFile), size))
		for _, command := range []*rig.Command{capped(w, "status"), a.Submit("Work."), a.Stop()} {
			command.Run().Exits(1).Says("agent-sessions.yaml", "16 MiB")
		}
		kept, err := os.Stat(w.Path(rig.RegistryFile))
		assert.Assert(t, err == nil && kept.Size() == size)
	}
}

func TestLimitsOfSettingsBacklogsAndNotes(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Create(rig.Spec{Name: "maker", Role: "creator"})
	w.Create(rig.Spec{Name: "rev"})
	comments := strings.Repeat("# A comment.\n", mebibyte/10/13)
	const override, note = ".agents/mam/briefs/fix.md", 64 << 10
	assert.Assert(t, capped(w, "loop", "Work.", "--note", prose(note+1)).Run().Says("64 KiB").Code != 0)
	w.Write(override, "{{range 65}}"+prose(mebibyte-100)+"{{end}}")
	assert.Assert(t, capped(w, "loop", "Work.").Run().Says("64 MiB").Code != 0)
	w.Must(os.Remove(w.Path(override)))
	assert.Assert(t, cmp.Len(w.Jobs(), 0))

	for _, input := range []struct {
		file, tenth string
		command     []string
	}{
		{".mam.env", comments, []string{"loop", "Work."}},
		{override, prose(mebibyte / 10), []string{"loop", "Work.", "--note", prose(note / 10)}},
		{"backlog.md", prose(mebibyte / 10), []string{"queue", "backlog.md", "--dry-run"}},
		{
			".mam.yaml", comments + "agents: [{name: x, kind: custom, role: reviewer, command: scripted-agent}]\n",
			[]string{"up", "--trust"},
		},
	} {
		w.Write(input.file, input.tenth)
		capped(w, input.command...).Run().OK()
		jobs := len(w.Jobs())
		for _, size := range []int64{mebibyte + 1, enormous} {
			w.Must(os.Truncate(w.Path(input.file), size))
			assert.Assert(t, capped(w, input.command...).Run().Says(input.file, "1 MiB").Code != 0)
		}
		w.Must(os.Remove(w.Path(input.file)))
		assert.Assert(t, cmp.Len(w.Jobs(), jobs))
	}

	jobs := len(w.Jobs())
	w.Write(".mam.yaml", "agents:\n- {name: a, kind: claude, role: reviewer, allow: &all ["+
		strings.Repeat("ls,", 3000)+"]}\n"+strings.Repeat("- {name: b, allow: *all}\n", 3000))
	assert.Assert(t, capped(w, "up", "--trust").Run().Says("10,000 keys").Code != 0)
	assert.Assert(t, cmp.Len(w.Jobs(), jobs))
}
