package backlog

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// The agents go by what they are shown. For the task "Make x." the creator writes x.txt, at first as a draft. The
// reviewer rejects a draft whose name begins with "hard", and any conflict marker.
const (
	readName  = `name=$(sed -n 's/.*Make \([a-z]*\)\..*/\1/p' "$BRIEF" | head -1); `
	implement = readName + `echo "draft $name" >"$name.txt"; `
	fix       = readName + `echo "final $name" >"$name.txt"; `
	review    = `if grep -Eq '^\+(draft hard|<<<<<<<)' "${BRIEF%/*}/changes.diff"; then reject; else pass; fi`
	done      = `answer "Wrote $name.txt."`
)

type world struct {
	*rig.World
	t          *testing.T
	maker, rev *rig.Agent
}

func newWorld(t *testing.T, options ...rig.Option) world {
	t.Parallel()
	w := world{World: rig.New(t, options...), t: t}
	w.maker = w.Create(rig.Spec{Name: "maker", Role: "creator", Kind: "claude", Jobs: makerWith("")})
	w.rev = w.Create(rig.Spec{Name: "rev", Jobs: rig.Jobs{"review": review}})
	return w
}

// makerWith is the usual creator, which runs a snippet before it answers.
func makerWith(snippet string) rig.Jobs {
	return rig.Jobs{"implement": implement + snippet + "\n" + done, "fix": fix + snippet + "\n" + done}
}

// run is what --json prints of a run, in a result or in a list.
type run struct {
	Run, Outcome, Task, Dir, Commit, Next string
	Rounds                                int
	Parked, Going                         bool
}

// ends runs mam with --json, and wants an exit code.
func (w world) ends(code int, args ...string) (ended run) {
	w.t.Helper()
	w.Mam(append(args, "--json")...).Run().Exits(code).JSON(&ended)
	return ended
}

// follow runs the command that a run names as its next.
func (w world) follow(code int, from run) run {
	w.t.Helper()
	return w.ends(code, strings.Fields(from.Next)[1:]...)
}

func (w world) queue(code int, flags ...string) []run {
	w.t.Helper()
	var queue struct{ Tasks []run }
	w.Mam(append([]string{"queue", "backlog.md", "--json"}, flags...)...).Run().Exits(code).JSON(&queue)
	return queue.Tasks
}

func (w world) runs(flags ...string) []run {
	w.t.Helper()
	var listed struct{ Runs []run }
	w.Mam(append([]string{"runs", "--json"}, flags...)...).Run().OK().JSON(&listed)
	return listed.Runs
}

// wantLog compares the subjects of the branch's commits after the first, oldest first. Each of MAM's commits must
// name its own tree as approved.
func (w world) wantLog(subjects ...string) {
	w.t.Helper()
	var got []string
	log := w.Git("log", "--reverse", "--format=%s|%T|%(trailers:key=MAM-Approved-Tree,valueonly,separator=%x2C)")
	for _, line := range strings.Split(log, "\n")[1:] {
		fields := strings.Split(line, "|")
		got = append(got, fields[0])
		assert.Assert(w.t, fields[1] == fields[2] || !strings.HasPrefix(line, "Make"), line)
	}
	assert.DeepEqual(w.t, got, subjects)
}

func (w world) wantStatus(porcelain string) {
	w.t.Helper()
	assert.Equal(w.t, w.Git("status", "--porcelain"), porcelain)
}

// commitOwn is the user's commit of one file.
func (w world) commitOwn(file, content string) {
	w.t.Helper()
	w.Write(file, content)
	w.Git("add", file)
	w.Git("commit", "-qm", "Mine", file)
}

func (w world) lastBrief(a *rig.Agent) string {
	jobs := a.Jobs()
	return w.Read(w.JobFile(jobs[len(jobs)-1].ID, "brief.md"))
}
