package loop

import (
	"fmt"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

func (s *story) fates() (fates []string) {
	for _, finding := range s.Findings {
		fates = append(fates, fmt.Sprintf("%s %s %s", finding.ID, finding.Severity, finding.Fate))
	}
	return fates
}

// inReview has reached the first review of tree 1.
func inReview(t *testing.T, change func(*Options)) *story {
	s := newStory(t, change)
	s.answers("maker", delegation.Implement, "Done.")
	s.sees("1")
	return s
}

// repeating has reached the last round, in which a rejects again on the point that the arbiter overruled.
func repeating(t *testing.T, change func(*Options)) *story {
	s := inReview(t, func(o *Options) { o.Planner, o.MaxLoop = "boss", 2; change(o) })
	s.answers("a", delegation.Review, blocking+rejects)
	s.sees("1")
	s.answers("maker", delegation.Fix, "[REBUT: a]")
	s.answers("a", delegation.Adjudicate, "No.")
	s.answers("boss", delegation.Arbitrate, "The caller closes it.\n"+overrides)
	s.sees("2")
	s.answers("a", delegation.Review, blocking+rejects)
	s.sees("2")
	return s
}

func TestOnlyTheArbiterSetsARepeatedRejectionAside(t *testing.T) {
	s := repeating(t, func(*Options) {})
	assert.DeepEqual(t, s.Rulings, []Ruling{{
		Round: 1, Reviewer: "a", ByArbiter: true, ForCreator: true, Job: s.Rulings[0].Job,
		Point: "F1: a.go:1: It leaks.", Reason: "The caller closes it.",
	}})
	s.answers("boss", delegation.Arbitrate, overrides)
	s.sees("2")
	assert.Equal(t, s.Outcome, Approved)
	assert.DeepEqual(t, s.fates(), []string{"F1 blocking overruled", "F2 blocking overruled"})

	for _, ruling := range []string{"[ARBITRATION: REVIEWER]", "Nothing is new."} {
		s = repeating(t, func(*Options) {})
		s.answers("boss", delegation.Arbitrate, ruling)
		assert.Equal(t, s.Outcome, Rejected, ruling)
	}
	assert.Equal(t, repeating(t, func(o *Options) { o.MaxRebutTotal = new(1) }).Outcome, Rejected)
}

func TestFindingsAreFixedOnceTheirReviewerLeavesThemOut(t *testing.T) {
	s := inReview(t, func(o *Options) { o.MaxLoop = 4 })
	for i, round := range []struct {
		report string
		fates  []string
	}{
		{blocking + minor + rejects, []string{"F1 blocking open", "F2 minor open"}},
		{"Still wrong.\n" + rejects, []string{"F1 blocking open", "F2 minor open"}},
		{"[FINDING: blocking] a.go:7 It leaks.\n\n" + rejects, []string{"F1 blocking open", "F2 minor fixed"}},
		{minor + passes, []string{"F1 blocking fixed", "F2 minor fixed", "F3 minor open"}},
	} {
		s.answers("a", delegation.Review, round.report)
		s.sees(fmt.Sprint(i + 1))
		assert.DeepEqual(t, s.fates(), round.fates)
		if s.Outcome == "" {
			s.answers("maker", delegation.Fix, "Done.")
			s.sees(fmt.Sprint(i + 2))
		}
	}
	assert.Equal(t, s.Outcome, Approved)
}

func TestAReviewerThatIsAskedAgainKeepsItsFindings(t *testing.T) {
	const downgraded = "[FINDING: minor] a.go:1 It leaks.\n\n"
	for _, test := range []struct {
		first, second string
		outcome       Outcome
		fate          string
	}{
		{blocking, rejects, Rejected, "F1 blocking open"},
		{minor, passes, Approved, "F1 minor open"},
		{blocking, passes, Rejected, "F1 blocking open"},
		{blocking, downgraded + passes, Approved, "F1 minor open"},
		{blocking + passes, blocking + passes, Rejected, "F1 blocking open"},
		{blocking + passes, passes, Approved, "F1 blocking withdrawn"},
		{blocking, "I have said all.", Failed, "F1 blocking open"},
	} {
		s := inReview(t, func(o *Options) { o.MaxLoop = 1 })
		s.answers("a", delegation.Review, test.first)
		if s.answers("a", delegation.Review, test.second); s.Outcome == "" {
			s.sees("1")
		}
		assert.Check(t, cmp.Equal(s.Outcome, test.outcome), "%+v", test)
		assert.Check(t, cmp.DeepEqual(s.fates(), []string{test.fate}), "%+v", test)
		assert.Check(t, cmp.Equal(s.ReviewStatus["a"].Round, 1), "%+v", test)
		assert.Check(t, cmp.Equal(s.ReviewStatus["a"].Pass, test.outcome == Approved), "%+v", test)
	}
}

func TestAFindingOutsideTheTreeIsKeptAsText(t *testing.T) {
	for place, want := range map[string]Finding{
		"/repo/src/a.go:3": {Path: "src/a.go", Line: 3, Text: "Wrong."},
		"src/../a.go:3":    {Path: "a.go", Line: 3, Text: "Wrong."},
		"/etc/passwd:3":    {Text: "/etc/passwd:3 Wrong."},
		"../other/a.go:3":  {Text: "../other/a.go:3 Wrong."},
		"~/.ssh/config:3":  {Text: "~/.ssh/config:3 Wrong."},
		"src/a.go":         {Text: "src/a.go Wrong."},
	} {
		want.Severity, want.Fate = tags.Minor, Open
		found := FindingsIn(tags.Parse("[FINDING: minor] "+place+" Wrong."), "/repo")
		assert.Check(t, cmp.DeepEqual(found, []Finding{want}), place)
	}
}

func TestASlipInADisputeIsAskedAboutOnce(t *testing.T) {
	s := inReview(t, func(o *Options) { o.Planner = "boss" })
	s.answers("a", delegation.Review, blocking+rejects)
	s.sees("1")
	s.answers("maker", delegation.Fix, "[REBUT: F1]")
	assert.Equal(t, s.Pending["maker"].Flaw, "its REBUT tag names no reviewer; those who object are a")
	s.answers("maker", delegation.Fix, "[REBUT: a]")
	for range 2 {
		s.answers("a", delegation.Adjudicate, blocking+sustains)
	}
	s.asked("boss", delegation.Arbitrate)
}
