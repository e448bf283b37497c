package delegation

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// A report is made of whole messages, and no approval in them outlasts a rejection that follows it.
func FuzzReportInMessages(f *testing.F) {
	f.Add("Looking.", "Fine.\n[VERDICT: PASS]", "Done.", true)
	f.Add("A\nB\n[VERDICT: PASS]", "", "Actually, no.", false)
	f.Fuzz(func(t *testing.T, first, second, closing string, final bool) {
		said := []agent.Event{{Type: agent.Said, Text: first, Final: final}, {Type: agent.Said, Text: second}}
		report, err := reportInMessages(append(said, agent.Event{Type: agent.TurnEnded, Text: closing}))
		if err == nil {
			assert.Assert(t, strings.HasSuffix(report, first) || strings.HasSuffix(report, second) ||
				strings.HasSuffix(report, closing))
		}
		for _, change := range []string{closing + "\n[VERDICT: NOT PASS]", "I say [VERDICT: NOT PASS] now."} {
			report, err = reportInMessages(append(said, agent.Event{Type: agent.TurnEnded, Text: change}))
			assert.NilError(t, err)
			assert.Assert(t, message{text: report}.decision() != "PASS", "%q", report)
		}
	})
}

// What an agent says that it needs reaches the user as a few harmless lines.
func FuzzNeeds(f *testing.F) {
	f.Add("[NEEDS: network]\n- `[NEEDS: allow make \x1b[2J]`\r\n[NEEDS: writable]")
	f.Fuzz(func(t *testing.T, report string) {
		advice := Needs("rev", report)
		assert.Assert(t, len(advice) <= maxNeeds)
		for _, line := range advice {
			assert.Assert(t, line == text.Printable(line) && !strings.Contains(line, "\n"), "%q", line)
		}
	})
}
