//go:build agents

package agents

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

// pair is the two CLIs that the loop's tests mix.
var pair = []*cli{claude, codex}

const (
	task        = "Make answer.txt hold the answer."
	testCommand = "sh check.sh"
)

// newProject is a world with both CLIs and a repository whose test fails.
func newProject(t *testing.T, options ...rig.Option) *world {
	w := newWorld(t, pair, options...)
	w.Write("check.sh", "if grep -qx 42 answer.txt; then echo CHECK-OK; else echo CHECK-FAILED; exit 1; fi\n")
	w.Commit("Add the test")
	w.model.Use(working(fixOnSecondTry(w.Repo)))
	return w
}

// fixOnSecondTry is a creator that gets it wrong at first, and reviewers that run the test.
func fixOnSecondTry(dir string) func(job) work {
	return func(j job) work {
		if answer, creating := map[string]string{"implement": "41\n", "fix": "42\n"}[j.kind]; creating {
			path := dir + "/answer.txt"
			steps := []model.Reply{{Read: path}, {Write: &model.File{Path: path, Content: answer}}}
			return work{steps: steps}
		}
		review := work{steps: []model.Reply{{Shell: testCommand}}, report: "The test did not run."}
		if len(j.results) > 0 && strings.Contains(j.results[0], "CHECK-OK") {
			review.report = "The test passes.\n\n[VERDICT: PASS]"
		} else if len(j.results) > 0 && strings.Contains(j.results[0], "CHECK-FAILED") {
			review.report = "answer.txt:1 is wrong.\n\n[VERDICT: NOT PASS]"
		}
		return review
	}
}

type outcome struct {
	Outcome, Reports string
	Rounds           int
}

func (w *world) loop(code int, flags ...string) (ended outcome) {
	w.t.Helper()
	w.Wrapper("run_loop.sh", append(flags, "--json")...).Run().Exits(code).JSON(&ended)
	return ended
}

func (w *world) wantApprovedOnSecondTry(ended outcome) {
	w.t.Helper()
	assert.Equal(w.t, ended.Outcome, "approved")
	assert.Equal(w.t, ended.Rounds, 2)
	assert.Equal(w.t, w.Read("answer.txt"), "42\n")
	w.wantNoPrompts()
}

// jobsOf lists an agent's jobs as "kind reason".
func (w *world) jobsOf(name string) (jobs []string) {
	for _, job := range w.Jobs() {
		if job.Session == name && job.Kind != "onboard" {
			jobs = append(jobs, job.Kind+" "+job.Reason)
		}
	}
	return jobs
}

func TestLoopRejectsOnceAndThenApproves(t *testing.T) {
	t.Parallel()
	for i, creator := range pair {
		t.Run(creator.kind+" creates", func(t *testing.T) {
			w := newProject(t)
			w.create(creator, "maker", "creator")
			w.create(pair[1-i], "read-only", "reviewer", "--allow", testCommand)
			w.create(creator, "may-edit", "reviewer", "--allow", testCommand, "--permissions", "workspace")

			w.wantApprovedOnSecondTry(w.loop(0, "--task", task))
			assert.DeepEqual(t, w.jobsOf("maker"), []string{"implement turn_ended", "fix turn_ended"})
			assert.DeepEqual(t, w.jobsOf("read-only"), []string{"review turn_ended", "review turn_ended"})
			assert.DeepEqual(t, w.jobsOf("may-edit"), []string{"review turn_ended", "review turn_ended"})
			w.wantTokensAsReported()
		})
	}
}

// wantTokensAsReported compares each job's tokens with those that the model reported for it.
func (w *world) wantTokensAsReported() {
	w.t.Helper()
	for _, job := range w.Jobs() {
		assert.Equal(w.t, w.tokensOf(job), w.reportedFor(job), "%+v", job)
	}
}

func (w *world) tokensOf(job rig.Job) int64 {
	var stored struct{ Tokens int64 }
	w.Mam("job", "status", "--job", job.ID, "--json").Run().OK().JSON(&stored)
	return stored.Tokens
}

func (w *world) reportedFor(job rig.Job) (tokens int64) {
	for _, exchange := range w.requestsOf(job.ID) {
		tokens += exchange.Usage.Total()
	}
	return tokens
}

func TestUsageLimitCostsNoRound(t *testing.T) {
	t.Parallel()
	for i, limited := range pair {
		t.Run(limited.kind, func(t *testing.T) {
			w := newProject(t)
			w.create(pair[1-i], "maker", "creator")
			w.create(limited, "rev", "reviewer", "--allow", testCommand)
			var lifted atomic.Bool
			w.model.Use(working(func(j job) work {
				if j.kind == "review" && !lifted.Load() {
					return work{steps: []model.Reply{{Status: 429}}}
				}
				return fixOnSecondTry(w.Repo)(j)
			}))

			assert.Equal(t, w.loop(7, "--task", task, "--max-loop", "2").Outcome, "needs_person")
			assert.DeepEqual(t, w.jobsOf("rev"), []string{"review rate_limit"})
			refusals := slices.DeleteFunc(w.model.Exchanges(), func(e model.Exchange) bool {
				return e.Reply.Status == 0
			})
			assert.Equal(t, len(refusals), 1)

			lifted.Store(true)
			w.wantApprovedOnSecondTry(w.loop(0, "--resume"))
			assert.DeepEqual(t, w.jobsOf("maker"), []string{"implement turn_ended", "fix turn_ended"})
		})
	}
}
