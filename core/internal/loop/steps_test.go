package loop

import (
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// story drives a run by hand, one event at a time.
type story struct {
	State
	t *testing.T
}

func newStory(t *testing.T, change func(*Options)) *story {
	options := DefaultOptions()
	options.Creator, options.Reviewers = "maker", []string{"a"}
	change(&options)
	record := Record{Run: "run", Options: options, BaseTree: baseTree, Started: time.Unix(0, 0)}
	return &story{Start(record, Restore{}), t}
}

func (s *story) tell(event Event) { s.State = Apply(s.State, s.Timestamp.Add(time.Second), event) }

func (s *story) asked(agent string, kind delegation.Kind) Ask {
	s.t.Helper()
	for _, effect := range Next(s.State) {
		if ask, is := effect.(Ask); is && ask.Agent == agent && ask.Kind == kind {
			return ask
		}
	}
	s.t.Fatalf("%s has no %s job at step %s (%s): %+v", agent, kind, s.Step, s.Cause, Next(s.State))
	return Ask{}
}

func (s *story) answers(agent string, kind delegation.Kind, report string) {
	s.t.Helper()
	s.tell(Answered{
		delegation.Job{ID: s.asked(agent, kind).Job, Status: delegation.Completed}, report, tags.Parse(report),
	})
}

func (s *story) errs(agent string, kind delegation.Kind, reason string) {
	s.t.Helper()
	s.tell(Answered{Job: delegation.Job{ID: s.asked(agent, kind).Job, Status: delegation.Errored, Reason: reason}})
}

func (s *story) sees(tree string) {
	s.t.Helper()
	assert.Assert(s.t, s.Snapshot != nil, "step %s wants no snapshot", s.Step)
	s.tell(Seen{Tree: tree})
}

func (s *story) resumes(change func(*Options)) {
	options := s.Options
	change(&options)
	s.tell(Resumed{Options: options})
}

// pauses lets the creator's job fail until the run ends, and lists the pause before each new try.
func (s *story) pauses(reason string) (pauses []time.Duration) {
	for s.errs("maker", delegation.Implement, reason); s.Outcome == ""; s.errs("maker", delegation.Implement, reason) {
		pauses = append(pauses, s.asked("maker", delegation.Implement).NotBefore.Sub(s.Timestamp))
	}
	return pauses
}

func TestPassingTroubleIsTriedAgain(t *testing.T) {
	const second, minute = time.Second, time.Minute
	for name, test := range map[string]struct {
		reason    string
		waitLimit time.Duration
		pauses    []time.Duration
		outcome   Outcome
	}{
		"an overload": {delegation.ReasonAgentError, 0, []time.Duration{5 * second, 30 * second, 2 * minute},
			Failed},
		"a usage limit":      {delegation.ReasonRateLimit, 0, nil, NeedsPerson},
		"an agent that died": {delegation.ReasonAgentExited, time.Hour, nil, Failed},
		"an overload with --wait-limit": {
			delegation.ReasonAgentError, 10 * minute,
			[]time.Duration{5 * second, 30 * second, 2 * minute, 4 * minute, 205 * second}, Failed,
		},
		"a usage limit with --wait-limit": {
			delegation.ReasonRateLimit, 20 * second, []time.Duration{5 * second, 10 * second, 5 * second}, NeedsPerson,
		},
	} {
		s := newStory(t, func(o *Options) { o.WaitLimit = test.waitLimit })
		assert.Check(t, cmp.DeepEqual(s.pauses(test.reason), test.pauses), name)
		assert.Check(t, cmp.Equal(s.Outcome, test.outcome), name)
	}
}

func TestAReviewThatIsTriedAgainCostsNoRound(t *testing.T) {
	s := newStory(t, func(o *Options) { o.MaxLoop = 1 })
	s.answers("maker", delegation.Implement, "Done.")
	s.sees("1")
	s.errs("a", delegation.Review, delegation.ReasonAgentError)
	s.answers("a", delegation.Review, passes)
	s.sees("1")
	assert.Equal(t, s.Outcome, Approved)
}

func TestAVerifyCommandThatCannotStartCostsOneRepair(t *testing.T) {
	s := newStory(t, func(o *Options) { o.Verify, o.MaxLoop = "pytest", 9 })
	missing := Verified{NotStarted: true, Cause: "pytest: not found"}
	s.answers("maker", delegation.Implement, "Done.")
	s.sees("1")
	s.tell(missing)
	s.answers("maker", delegation.Fix, "I cannot install it.")
	s.sees("1")
	s.tell(missing)
	assert.Equal(t, s.Outcome, Failed)
	assert.Check(t, cmp.Contains(s.Cause, "could not be started: pytest: not found"))

	s.resumes(func(*Options) {})
	s.sees("1")
	assert.DeepEqual(t, Next(s.State), []Effect{Verify{Command: "pytest"}})
}

func TestTheRulingOnADroppedReviewerSettlesNoOtherAppeal(t *testing.T) {
	s := newStory(t, func(o *Options) { o.Planner, o.Reviewers = "boss", []string{"a", "b"} })
	s.answers("maker", delegation.Implement, "Done.")
	s.sees("1")
	s.answers("a", delegation.Review, rejects)
	s.answers("b", delegation.Review, rejects)
	s.sees("1")
	s.answers("maker", delegation.Fix, "[REBUT: a]\n[REBUT: b]")
	s.answers("a", delegation.Adjudicate, "No.")
	s.answers("b", delegation.Adjudicate, "No.")
	aboutA := s.asked("boss", delegation.Arbitrate).Job

	s.resumes(func(o *Options) { o.Reviewers = []string{"b"} })
	assert.DeepEqual(t, Next(s.State), []Effect{Cancel{aboutA}})
	s.tell(JobSeen{delegation.Job{ID: aboutA, Status: delegation.Cancelled}})
	s.sees("1")
	s.answers("boss", delegation.Arbitrate, overrides)
	s.sees("1")
	assert.Equal(t, s.Cause, "b approved tree 1; dropped on resuming: a")
}
