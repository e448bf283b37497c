//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"

	"multi-agent-mux/tests/model"
)

// BenchmarkFirstLoop counts, at the model, what a first `mam up` and a clean loop spend on MAM instead of the task.
// Each CLI is both the creator and the reviewer. The counts do not vary, so one run is enough: -benchtime 1x.
func BenchmarkFirstLoop(b *testing.B) {
	for _, c := range clis {
		b.Run(c.name(), func(b *testing.B) {
			if c == agy {
				b.Skip("it is only a stand-in")
			}
			w := buildWorld(b, []*cli{c})
			w.writeTeam("test -e answer.txt", "role: creator, kind: "+c.kind, "role: reviewer, kind: "+c.kind)
			w.model.Use(working(func(j job) work {
				if j.kind == "review" {
					return work{report: "[VERDICT: PASS]"}
				}
				return work{steps: []model.Reply{writing(w.Path("answer.txt"))}}
			}))
			w.Mam("up", "--trust").Run().OK()
			w.Mam("loop", "--task", task).Run().OK().Says("approved in round 1")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(w.idleTurns()), "idle-turns")
			b.ReportMetric(float64(w.protocolRequests("implement")), "protocol-requests")
		})
	}
}

// idleTurns counts the turns that the model was asked to begin, beyond one for each step that the run had to take.
func (w *world) idleTurns() (turns int) {
	for _, e := range w.model.Exchanges() {
		if !e.Side && readJob(e.Request).brief == "" {
			turns++
		}
	}
	for _, job := range w.Jobs() {
		if job.Kind != "onboard" && !strings.Contains(w.Read(w.JobFile(job.ID, "brief.md")), "you are asked again") {
			turns--
		}
	}
	return turns
}

// protocolRequests counts the requests of the first job of a kind whose answer touches the job's own files or state.
func (w *world) protocolRequests(kind string) int {
	for _, job := range w.Jobs() {
		if job.Kind != kind {
			continue
		}
		return len(slices.DeleteFunc(w.requestsOf(job.ID), func(e model.Exchange) bool {
			touched := e.Reply.Read + e.Reply.Shell
			if e.Reply.Write != nil {
				touched += e.Reply.Write.Path
			}
			return !strings.Contains(touched, job.ID)
		}))
	}
	w.t.Fatalf("there was no %s job", kind)
	return 0
}
