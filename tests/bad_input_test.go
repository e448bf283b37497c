package tests

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// refusedCleanly wants one line on standard error that names the cause, and no trace of the command.
func refusedCleanly(t *testing.T, w *rig.World, command *rig.Command, code int, phrases ...string) {
	t.Helper()
	before := w.Fingerprint()
	result := command.Run().Exits(code).Says(phrases...)
	assert.Check(t, result.Stdout == "" && strings.Count(result.Stderr, "\n") == 1, "%s", result)
	assert.Check(t, cmp.DeepEqual(w.Fingerprint(), before), "%s", result)
}

func pairWorld(t *testing.T, options ...rig.Option) (w *rig.World, creator, reviewer *rig.Agent) {
	t.Helper()
	w = rig.New(t, options...)
	return w, w.Create(rig.Spec{Name: "maker", Role: "creator"}), w.Create(rig.Spec{Name: "rev"})
}

func TestBadInputChangesNothing(t *testing.T) {
	t.Parallel()
	w, creator, reviewer := pairWorld(t)
	w.Write("../huge.md", strings.Repeat("x", 1<<20+1))
	w.Write("blank.md", "\ufeff \r\n")
	const create, submit = "create|--agent|custom|--command|scripted-agent|", "job|submit|--agent-session|"
	for _, c := range []struct {
		args  string
		code  int
		cause string
	}{
		{"create|--agent|notepad|--role|creator", 2, "notepad"},
		{"create|--role|creator", 2, "--agent"},
		{"create|--agent|custom|--role|creator", 2, "--command"},
		{create + "--role|boss", 2, "boss"},
		{create + "--role|creator|--permissions|root", 2, "root"},
		{create + "--role|creator|--session|a b", 2, "a b"},
		{create + "--role|creator|--session|../up", 2, "../up"},
		{create + "--role|creator|--server|../up", 2, "../up"},
		{create + "--role|creator|--workspace|nowhere", 2, "nowhere"},
		{create + "--role|creator|--submit-job| ", 2, "empty"},
		{create + "--role|creator|--colour", 2, "--colour"},
		{create + "--role|reviewer|--session|rev", 1, "exists"},
		{"stop|--session|nobody", 1, "nobody"},
		{"stop|--session|re", 1, "re"},
		{"resume|--session|nobody", 1, "nobody"},
		{"attach|nobody", 1, "nobody"},
		{submit + "nobody|--prompt|Work.", 1, "nobody"},
		{submit + "rev", 2, "--prompt"},
		{submit + "rev|--prompt| ", 2, "empty"},
		{submit + "rev|--prompt-file|blank.md", 2, "empty"},
		{submit + "rev|--prompt-file|nowhere.md", 2, "nowhere.md"},
		{submit + "rev|--prompt-file|../huge.md", 2, "1 MiB"},
		{submit + "rev|--prompt|Work.|--timeout|soon", 2, "soon"},
		{submit + "rev|--prompt|Work.|--timeout|-5", 2, "-5"},
		{submit + "rev|--prompt|Work.|--agent|claude", 1, "custom"},
		{submit + "rev|--prompt|Work.|--parent|nothing", 1, "nothing"},
		{"job|status|--job|../../README.md", 1, "no such job"},
		{"job|done|nothing", 1, "no such job"},
		{"job|cancel|nothing", 1, "no such job"},
	} {
		refusedCleanly(t, w, w.Mam(strings.Split(c.args, "|")...), c.code, c.cause)
	}
	refusedCleanly(t, w, w.Agent(rig.Spec{Name: "new"}).Create().With("MAM_MUX=screen"), 2, "MAM_MUX", "screen")
	refusedCleanly(t, w, reviewer.Submit("Work.").With("MAM_AUTOCOMPLETE=maybe"), 1, "MAM_AUTOCOMPLETE")
	assert.Assert(t, cmp.Len(w.Mux.Panes(w), 2))
	assert.Assert(t, cmp.Len(append(creator.Lines(), reviewer.Lines()...), 0))
}

func TestLoopRefusesBadInput(t *testing.T) {
	t.Parallel()
	w, _, _ := pairWorld(t)
	refusedCleanly(t, w, w.Wrapper("run_loop.sh", "--task", " "), 1, "task")
	refusedCleanly(t, w, w.Wrapper("run_loop.sh", "--task", "Work.", "--reviewer", "nobody"), 6, "nobody")
	w.Must(os.RemoveAll(w.Path(".git")))
	refusedCleanly(t, w, w.Wrapper("run_loop.sh", "--task", "Work."), 6, "git repository")
}

func TestDamagedRegistryIsRefusedByName(t *testing.T) {
	t.Parallel()
	w, _, reviewer := pairWorld(t)
	const registry = ".mam/agent-sessions.yaml"
	intact := w.Read(registry)
	for _, content := range []string{intact + "\n\t- [", "\x00\x00\x00", "- a list\n", "version: 99\nsessions: []\n"} {
		w.Write(registry, content)
		for _, command := range []*rig.Command{
			w.Mam("status"), w.Agent(rig.Spec{Name: "new"}).Create(), w.Mam("stop", "--session", "rev"),
			reviewer.Submit("Work."),
		} {
			refusedCleanly(t, w, command, 1, "agent-sessions.yaml")
		}
	}
	assert.Assert(t, cmp.Len(w.Mux.Panes(w), 2))
	w.Write(registry, intact)
	reviewer.Submit("Work.").Run().OK()
}

func TestTmuxMissing(t *testing.T) {
	t.Parallel()
	w, _, reviewer := pairWorld(t, rig.On(rig.Tmux{}))
	w.Must(os.Remove(w.Bin + "/tmux"))
	for _, setting := range []string{"MAM_MUX=tmux", "MAM_MUX="} {
		refusedCleanly(t, w, w.Agent(rig.Spec{Name: "new"}).Create().With(setting), 1, "install tmux")
	}
	refusedCleanly(t, w, w.Mam("stop", "--session", "rev"), 1, "install tmux")
	refusedCleanly(t, w, reviewer.Submit("Work."), 1, "install tmux")
	w.AddTools("tmux")
	reviewer.Submit("Work.").Run().OK()
}
