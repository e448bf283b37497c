package loop

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"multi-agent-mux/core/internal/delegation"
)

// Each of rapid's checks plays one history on rapid's own choices, which it can shrink, and the others on seeds that
// it draws, which is several times quicker. `-rapid.seed N` plays other histories.
const (
	checks            = 1000
	historiesPerCheck = 100
)

func seeded(seed uint64) func(int) int { return rand.New(rand.NewPCG(seed, 0)).IntN }

func TestNoHistoryBreaksAPromise(t *testing.T) {
	for name, value := range map[string]int{"rapid.checks": checks, "rapid.seed": 1} {
		if given := flag.Lookup(name); given.Value.String() == given.DefValue {
			assert.NilError(t, flag.Set(name, strconv.Itoa(value)))
		}
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // Collecting less often saves a third of the time.
	outcomes := map[Outcome]int{}
	play := func(t *rapid.T, pick func(int) int) {
		w := world{pick: pick, apply: Apply}
		if err := w.play(); err != nil {
			t.Fatalf("%v\n%s", err, w.story())
		}
		outcomes[w.state.Outcome]++
	}
	rapid.Check(t, func(t *rapid.T) {
		play(t, func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") })
		// rapid favours small numbers, so the seed is made of two to keep the checks apart.
		pick := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream"))).IntN
		for range historiesPerCheck - 1 {
			play(t, pick)
		}
	})
	t.Log(outcomes)
	for _, outcome := range []Outcome{Approved, Rejected, Stalled, TreeChanged, Failed, NeedsPerson, Interrupted} {
		assert.Check(t, outcomes[outcome] > 0, "no history ended as %s", outcome)
	}
}

func (w *world) story() (story string) {
	for _, job := range w.jobs {
		story += fmt.Sprintf("%s %s on tree %s: %s", job.Session, job.Kind, job.shown, job.Status)
		if job.said != nil {
			story += fmt.Sprintf(" %q, heard: %t", job.said.text, job.heard)
		}
		story += "\n"
	}
	return story + fmt.Sprintf("tree %s, options %+v, remarks %q", w.tree, w.options, w.state.Remarks)
}

func TestThePromisesCatchAPlantedFault(t *testing.T) {
	for name, planted := range map[string]struct {
		broken error
		// fault spoils the state or the event on their way into Apply.
		fault func(*State, *Event)
	}{
		"the last look is ignored": {errFalseApproval, func(s *State, event *Event) {
			if _, looked := (*event).(Seen); looked && s.Step == StepReview {
				*event = Seen{Tree: s.Tree}
			}
		}},
		"a rejection counts as a pass": {errFalseApproval, func(_ *State, event *Event) {
			if answered, is := (*event).(Answered); is && answered.Report == rejects {
				answered.Tags = repliesTo[delegation.Review][0].tags
				*event = answered
			}
		}},
		"a failure of the final verify counts as a pass": {errFalseApproval, func(s *State, event *Event) {
			if _, ended := (*event).(Verified); ended && s.Step == StepVerifyFinal {
				*event = Verified{Passed: true}
			}
		}},
		"the final verify's edit is overlooked": {errFalseApproval, func(s *State, event *Event) {
			if _, looked := (*event).(Seen); looked && s.Step == StepVerifyFinal {
				*event = Seen{Tree: s.Tree}
			}
		}},
		"a resume forgets the final pass": {errWastedSuite, func(s *State, event *Event) {
			if _, resumed := (*event).(Resumed); resumed {
				s.FinalTree = ""
			}
		}},
		"final failures are not counted": {errOverBudget, func(s *State, _ *Event) { s.FinalFailures = 0 }},
		"a hook's edit is taken for a commit": {errFalseCommit, func(_ *State, event *Event) {
			if committed, is := (*event).(Committed); is && committed.Commit == "" {
				*event = Committed{Commit: "any"}
			}
		}},
		"a conflict is overlooked": {errConflict, func(_ *State, event *Event) {
			if _, restored := (*event).(Restored); restored {
				*event = Restored{}
			}
		}},
		"an objection brings in the stand-in": {errWrongStandIn, func(_ *State, event *Event) {
			if answered, is := (*event).(Answered); is && answered.Report == rejects {
				answered.Job.Status, answered.Job.Reason = delegation.Errored, delegation.ReasonRateLimit
				*event = answered
			}
		}},
		"the stand-in is forgotten": {errWrongStandIn, func(s *State, _ *Event) { s.Options.Fallbacks = nil }},
		"findings are forgotten":    {errLostFinding, func(s *State, _ *Event) { s.Findings = nil }},
		"rulings are forgotten":     {errLostFinding, func(s *State, _ *Event) { s.Rulings = nil }},
		"a resume forgets its jobs": {errSentAgain, func(s *State, event *Event) {
			if _, resumed := (*event).(Resumed); resumed {
				s.Pending = map[string]PendingJob{}
			}
		}},
		"rebuttals are not counted": {errOverBudget, func(s *State, _ *Event) {
			s.RoundRebuttals, s.TotalRebuttals = 0, 0
		}},
		"a look never arrives": {errNoEnd, func(s *State, event *Event) {
			if _, looked := (*event).(Seen); looked && s.Step == StepSettle {
				*event = Blocked{}
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			faulty := func(s State, now time.Time, event Event) State {
				planted.fault(&s, &event)
				return Apply(s, now, event)
			}
			for seed := range uint64(10_000) {
				if w := (world{pick: seeded(seed), apply: faulty}); errors.Is(w.play(), planted.broken) {
					return
				}
			}
			t.Fatalf("no history showed that %v", planted.broken)
		})
	}
}
