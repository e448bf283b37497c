// Package review tests `mam review` of any change, its hooks, `mam check` and the stand-in, with real git and tmux.
package review

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// findTree sets dir to the tree that the brief names.
const findTree = `dir=$(sed -n 's/^Review a change to the working tree \([^ ]*\)\..*/\1/p' "$BRIEF"); `

// judge is a reviewer that reads the files of that tree, and rejects the word BAD in a text file.
const judge = findTree + `[ -d "$dir" ] || die
	if grep -rqs --include='*.txt' --exclude-dir=.mam BAD "$dir"; then reject '[FINDING: blocking] a.txt:1 It is bad.'
	else pass; fi`

type world struct {
	*rig.World
	t   *testing.T
	rev *rig.Agent
}

func emptyWorld(t *testing.T, options ...rig.Option) world {
	t.Parallel()
	w := world{World: rig.New(t, options...), t: t}
	w.Link("mam", w.Programs.Mam)
	return w
}

// newWorld has one resident reviewer, who judges.
func newWorld(t *testing.T) world {
	w := emptyWorld(t)
	w.rev = w.Create(rig.Spec{Name: "rev", Jobs: rig.Jobs{"review": judge}})
	return w
}

// withClaude puts a scripted agent on the PATH as claude, and gives the script of the agent that has this name.
func (w world) withClaude(name string, jobs rig.Jobs) *rig.Agent {
	w.Link("claude", w.ScriptedAgent)
	return w.Agent(rig.Spec{Name: name, Jobs: jobs})
}

// up starts a team whose file may say AGENT for the scripted agent's command.
func (w world) up(file string) {
	w.t.Helper()
	w.Write(".mam.yaml", strings.ReplaceAll(file, "AGENT", w.ScriptedAgent))
	w.Commit("Add the team")
	w.Mam("up", "--trust").Run().OK()
}

func (w world) review(args ...string) rig.Result {
	return w.Mam(append([]string{"review"}, args...)...).Run()
}

func (w world) git(args ...string) *rig.Command { return w.Command("git", args...) }

func (w world) hook(name, lines string) {
	w.Write(".git/hooks/"+name, "#!/bin/sh\n"+lines+"\n")
	w.Must(os.Chmod(w.Path(".git/hooks/"+name), 0o700))
}

// commit commits one file, with no hook.
func (w world) commit(file, content, message string) {
	w.Write(file, content)
	w.Git("add", "-f", file)
	w.Git("commit", "-q", "--no-verify", "-m", message)
}

func (w world) reviews(of *rig.Agent) (jobs []rig.Job) {
	for _, job := range of.Jobs() {
		if job.Kind == "review" {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// asks wants act to send the resident reviewer exactly so many reviews.
func (w world) asks(times int, act func()) {
	w.t.Helper()
	before := len(w.reviews(w.rev))
	act()
	assert.Equal(w.t, len(w.reviews(w.rev))-before, times)
}

// shown is a file of the agent's latest review.
func (w world) shown(to *rig.Agent, name string) string {
	jobs := w.reviews(to)
	return w.Read(w.JobFile(jobs[len(jobs)-1].ID, name))
}

// changed lists the files in the diff of the resident reviewer's latest review.
func (w world) changed() string {
	var files []string
	for line := range strings.Lines(w.shown(w.rev, "changes.diff")) {
		if strings.HasPrefix(line, "diff --git ") {
			files = append(files, strings.TrimSpace(line[strings.LastIndex(line, " b/")+3:]))
		}
	}
	return strings.Join(files, " ")
}

func (w world) wantNoCheckout(worktrees int) {
	w.t.Helper()
	left, _ := filepath.Glob(w.Home + "/.local/state/multi-agent-mux/reviews/*/checkout")
	assert.Check(w.t, cmp.Len(left, 0))
	assert.Equal(w.t, strings.Count(w.Git("worktree", "list", "--porcelain"), "worktree "), worktrees)
}
