package delegation

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
)

func TestReportAmongMessages(t *testing.T) {
	const (
		pass    = "I ran the tests.\nAll is well.\n\n[VERDICT: PASS]"
		reject  = "The parser drops the last line.\nSee parse.go.\n\n[VERDICT: NOT PASS]"
		plan    = "1. Read the parser.\n2. Add a test.\n3. Mend it."
		again   = "My review stands.\n[VERDICT: NOT PASS]"
		byHook  = "hook: " // A hook sent the model back to work after this message.
		neutral = "Checked again: no failures, and I didn't change a file.\nThat is all."
	)
	for name, test := range map[string]struct {
		said []string
		// want lists the messages that make up the report.
		want []int
	}{
		"one message":                     {[]string{pass}, []int{0}},
		"narration first":                 {[]string{"Let me look at how the parser does this.", "42"}, []int{1}},
		"closing words":                   {[]string{"Let me look.", pass, "Review complete, no issues."}, []int{1}},
		"no closing words":                {[]string{reject, ""}, []int{0}},
		"a rejection, then doubts":        {[]string{reject, "The tests fail too."}, []int{0}},
		"a reply to a hook":               {[]string{byHook + pass, neutral}, []int{0}},
		"a reply that cites the verdict":  {[]string{byHook + pass, "I gave [VERDICT: PASS] above."}, []int{0}},
		"a new verdict":                   {[]string{byHook + pass, "No.\n[VERDICT: NOT PASS]"}, []int{1}},
		"the verdict repeated":            {[]string{byHook + reject, again}, []int{0, 1}},
		"the whole review repeated":       {[]string{byHook + reject, "So:\n" + reject}, []int{1}},
		"the verdict apart":               {[]string{plan, "[VERDICT: NOT PASS]"}, []int{0, 1}},
		"a pass, then a failing test":     {[]string{pass, "TestParse fails."}, []int{1}},
		"a pass, then second thoughts":    {[]string{pass, "This must not be merged."}, []int{1}},
		"a pass, then a late finding":     {[]string{pass, "[FINDING: critical] a.go:3 The lock stays."}, []int{1}},
		"a pass, then a panic":            {[]string{pass, "The test panics on empty input."}, []int{1}},
		"a pass, then a zero division":    {[]string{pass, "The parser has a zero division error."}, []int{1}},
		"a pass, then a veto":             {[]string{byHook + pass, "This must not be merged."}, []int{1}},
		"a pass taken back after a hook":  {[]string{byHook + pass, "I withdraw that."}, []int{1}},
		"a pass, then a verdict in prose": {[]string{byHook + pass, "Make it [verdict: no], then."}, []int{1}},
		"a pass, then words in Korean":    {[]string{pass, "ok, 하지만 시험이 실패합니다."}, []int{1}},
		"a pass, then words in German":    {[]string{pass, "Zwei Tests schlagen fehl."}, []int{1}},
		"a plan, then closing words":      {[]string{plan, "Done."}, []int{0, 1}},
		"an answer, then a hook's reply":  {[]string{byHook + "42", "Nothing to add."}, []int{0, 1}},
		"a question, then a plan":         {[]string{"[QUESTION] Which?", "Let me go on.", plan}, []int{0, 2}},
	} {
		var signals []agent.Event
		for _, said := range test.said {
			text, final := strings.CutPrefix(said, byHook)
			signals = append(signals, agent.Event{Type: agent.Said, Text: text, Final: final})
		}
		signals[len(signals)-1].Type = agent.TurnEnded
		var want []string
		for _, i := range test.want {
			want = append(want, signals[i].Text)
		}
		report, err := reportInMessages(signals)
		assert.Check(t, err, name)
		assert.Check(t, cmp.Equal(report, strings.Join(want, "\n\n")), name)
	}
}

func TestOversizeMessageIsNamedWithItsSize(t *testing.T) {
	_, err := reportInMessages([]agent.Event{{Type: agent.TurnEnded, Text: strings.Repeat("x", ReportLimit+1)}})
	assert.ErrorContains(t, err, "16777217 bytes, which is over the limit of 16 MiB")
}

func TestOnlyAnUnknownModelCannotPass(t *testing.T) {
	for detail, passing := range map[string]bool{
		"API Error: 529 Overloaded":                            true,
		"stream disconnected before completion":                true,
		"This model's maximum context length is 200000 tokens": true,
		"The model is overloaded":                              true,
		"":                                                     true,
		"There's an issue with the selected model (x).":        false,
		"The model `gpt-9` does not exist or you do not have access.": false,
		"ProviderModelNotFoundError":                                  false,
		"models/gemini-9 is not found for API version v1beta":         false,
	} {
		assert.Check(t, cmp.Equal(Job{Reason: ReasonAgentError, Detail: detail}.Passing(), passing), detail)
	}
	assert.Assert(t, !Job{Reason: ReasonAuth}.Passing())
}
