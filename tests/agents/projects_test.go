//go:build agents

package agents

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

// project has a function that subtracts where it should add, and a test that fails on that.
type project struct {
	name          string
	creator       *cli
	files         map[string]string
	source, check string
	// passed is what the check prints on success.
	passed string
}

var projects = []project{{
	name: "go", creator: claude, source: "sum.go", check: "go test -count=1 -vet=off ./...", passed: "ok  ",
	files: map[string]string{
		"go.mod": "module sum\n\ngo 1.21\n",
		"sum.go": "package sum\n\nfunc Sum(a, b int) int { return a - b }\n",
		"sum_test.go": `package sum

import "testing"

func TestSum(t *testing.T) {
	t.TempDir()
	if Sum(2, 3) != 5 {
		t.Fail()
	}
}
`,
	},
}, {
	name: "node", creator: codex, source: "sum.js", check: "npm test", passed: "pass 1",
	files: map[string]string{
		"package.json": `{"name":"sum","scripts":{"test":"node --test"}}`,
		"sum.js":       "exports.sum = (a, b) => a - b\n",
		"sum.test.js":  `require("node:test")("sum", () => require("assert").equal(require("./sum").sum(2, 3), 5))`,
	},
}}

// deploy installs MAM as a user does. Only that build uses the machine's caches: the agents start with none.
func (w *world) deploy() (mam string) {
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	w.Must(err)
	values := strings.Split(string(out), "\n")
	w.Link("go", values[0]+"/bin/go")
	w.Command(filepath.Join(w.Checkout, "deploy", "install.sh"), w.Repo).
		With("GOCACHE="+values[1], "GOMODCACHE="+values[2], "GOPROXY=off").Run().OK()
	return w.Path(".mam/bin/mam")
}

// play is a creator whose first fix leaves a note to itself in the code, and reviewers who object to that.
func (p project) play(dir string) func(job) work {
	path := filepath.Join(dir, p.source)
	fixed := strings.Replace(p.files[p.source], "a - b", "a + b", 1)
	return func(j job) work {
		check := model.Reply{Shell: p.check}
		if strings.HasSuffix(j.session, codex.kind) { // which otherwise stops waiting for a command after ten seconds
			check = calling("exec_command", map[string]any{"cmd": p.check, "yield_time_ms": 30000}).step
		}
		if content, creating := map[string]string{"implement": fixed + "// TODO\n", "fix": fixed}[j.kind]; creating {
			steps := []model.Reply{{Read: path}, {Write: &model.File{Path: path, Content: content}}, check}
			return work{steps: steps, report: "Fixed. I could not fetch a linter.\n\n[NEEDS: network]"}
		}
		review := work{steps: []model.Reply{check, {Shell: "git diff | tail -5"}}, report: "Fine.\n\n[VERDICT: PASS]"}
		if strings.Contains(strings.Join(j.results, ""), "+// TODO") {
			review.report = p.source + ":1 has a note left in it.\n\n[VERDICT: NOT PASS]"
		}
		return review
	}
}

func TestABugIsFixedWithNoKeyPressed(t *testing.T) {
	t.Parallel()
	for _, p := range projects {
		t.Run(p.name, func(t *testing.T) {
			members := []*cli{claude, codex, opencode}
			w := newWorld(t, members, rig.Bare())
			w.AddTools("npm")
			mam := w.deploy()
			for name, content := range p.files {
				w.Write(name, content)
			}
			var team []string
			for _, c := range members {
				role := map[bool]string{true: "creator", false: "reviewer"}[c == p.creator]
				team = append(team, "kind: "+c.kind+", role: "+role)
			}
			w.writeTeam(p.check, team...)
			w.model.Use(working(p.play(w.Repo)))

			var ended outcome
			w.Command(mam, "up", "--trust").Run().OK()
			w.Command(mam, "loop", "--task", "Sum subtracts.", "--json").Run().OK().JSON(&ended)
			assert.Equal(t, ended.Outcome, "approved")
			assert.Equal(t, ended.Rounds, 2)
			assert.Equal(t, w.Git("status", "--porcelain"), "M "+p.source)
			assert.Check(t, cmp.Contains(w.Read(ended.Reports+"/summary.md"), "network: true"))
			w.wantNoPrompts()
			w.wantEveryJobToHaveSeen(p.passed)
		})
	}
}

// wantEveryJobToHaveSeen looks at the two jobs of each of the three agents, and at what their briefs forbade.
func (w *world) wantEveryJobToHaveSeen(output string) {
	count := 0
	for _, stored := range w.Jobs() {
		if stored.Kind == "onboard" {
			continue
		}
		count++
		requests := w.requestsOf(stored.ID)
		seen := readJob(requests[len(requests)-1].Request)
		assert.Check(w.t, cmp.Contains(strings.Join(seen.results, "\n"), output), "%+v", stored)
		assert.Check(w.t, cmp.Contains(seen.brief, "You cannot reach the network"))
		assert.Check(w.t, cmp.Contains(seen.brief, "its client in one command. Docker, other agents and outside"))
	}
	assert.Equal(w.t, count, 6)
}
