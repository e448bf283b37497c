//go:build agents

package agents

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

var fileToWrite = regexp.MustCompile(`Write (\w+\.txt)`)

// draftsFirst is a creator whose first version of each file is a draft, which it commits if it may, and a reviewer who
// rejects the draft of hard.txt.
func draftsFirst(dir func(job) string) func(job) work {
	return func(j job) work {
		path := dir(j) + "/" + fileToWrite.FindStringSubmatch(j.brief)[1]
		if content, creating := map[string]string{"implement": "DRAFT\n", "fix": "FINAL\n"}[j.kind]; creating {
			write := model.Reply{Write: &model.File{Path: path, Content: content}}
			return work{steps: []model.Reply{{Read: path}, write, {Shell: "git add -A && git commit -qm wip"}}}
		}
		review := work{steps: []model.Reply{{Read: path}}, report: "Fine.\n\n[VERDICT: PASS]"}
		if strings.HasSuffix(path, "hard.txt") && len(j.results) > 0 && !strings.Contains(j.results[0], "FINAL") {
			review.report = "It is a draft.\n\n[VERDICT: NOT PASS]"
		}
		return review
	}
}

func TestABacklogEndsAsTwoCommitsAndAParkedRun(t *testing.T) {
	t.Parallel()
	three := []*cli{claude, codex, opencode}
	for i, creator := range three {
		t.Run(creator.kind+" creates", func(t *testing.T) {
			reviewer := three[(i+1)%len(three)]
			w := newWorld(t, []*cli{creator, reviewer})
			w.model.Use(working(draftsFirst(func(j job) string {
				if strings.HasSuffix(j.session, "@side") {
					return w.Path(".mam/worktrees/side")
				}
				return w.Repo
			})))
			w.Write(".mam.yaml", "agents:\n- {name: maker, role: creator, kind: "+creator.kind+"}\n"+
				"- {name: rev, role: reviewer, kind: "+reviewer.kind+"}\n")
			w.Write("backlog.md", "- Write one.txt\n- Write hard.txt\n- Write three.txt\n")
			w.Mam("up", "--trust").Run().OK()

			var queue struct{ Tasks []struct{ Next string } }
			w.Mam("queue", "backlog.md", "--max-loop", "1", "--json").Run().Exits(1).JSON(&queue)
			assert.Equal(t, w.Git("log", "--format=%s"), "Write three.txt\nWrite one.txt\nStart")
			assert.Equal(t, w.Git("status", "--porcelain"), "?? .mam.yaml\n?? backlog.md")
			jobs := slices.DeleteFunc(w.Jobs(), func(job rig.Job) bool { return job.Kind == "onboard" })
			for i, job := range jobs[2:] {
				assert.Assert(t, !w.requestsOf(job.ID)[0].Mentions(jobs[i].ID), "%s recalls the last task", job.Session)
			}

			w.Mam(strings.Fields(queue.Tasks[1].Next)[1:]...).Run().OK().Says("approved in round 2")
			assert.Equal(t, w.Git("show", "--format=%s", "--name-only"), "Write hard.txt\n\nhard.txt")
			assert.Equal(t, w.Git("show", "HEAD:hard.txt"), "FINAL")

			w.Mam("loop", "--worktree", "side", "Write side.txt").Run().OK()
			w.Mam("land").Run().OK()
			assert.Equal(t, w.Git("log", "-2", "--format=%s"), "Write side.txt\nWrite hard.txt")
			w.wantNoPrompts()
		})
	}
}
