//go:build slow

package tags_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"multi-agent-mux/core/internal/loop/tags"
)

// Each of the random reports takes a run of awk.
func TestLongGoApprovesWhateverTheShellParserDoes(t *testing.T) {
	t.Parallel()
	margin := rapid.SampledFrom([]string{
		"", "", "", "", " ", "  ", "  ", "   ", "    ", "      ", "\t", "> ", "- ", "1. ", "- > ", "-\t",
	})
	body := rapid.SampledFrom([]string{
		"", "", "text", "```", "```", "````", "~~~", "``` go", "``` `", "~~~ `", "-", "===", "# h", "<div>", "<!--",
		"-->", "a\r```", "```\f", "\ufeff```", "[VERDICT: PASS]", "[VERDICT: NOT PASS]", "**[VERDICT: NOT PASS]**",
		"Verdict: not pass", "[VERDICT: 불합격]", "[ADJUDICATION: SUSTAINED]", "[ADJUDICATION: OVERRULED]",
		"[adjudication: overruled]", "[ARBITRATION: CREATOR]", "[REBUT: a]", "[FINDING: blocking] a.go:1 b",
		"[FINDING: blocking]", "[FINDING: minor] a.go:1 b",
	})
	rapid.Check(t, func(r *rapid.T) {
		var report, indent string
		for range rapid.IntRange(0, 7).Draw(r, "lines") {
			if rapid.Bool().Draw(r, "moves") {
				indent = margin.Draw(r, "margin")
			}
			report += indent + body.Draw(r, "body") + "\n"
		}
		report += rapid.SampledFrom([]string{pass, "\n" + pass, ""}).Draw(r, "end")
		shell, parsed := shellTags(t, report), tags.Parse(report)
		passed, _ := parsed.Verdict()
		if shellVerdict(shell) == "PASS" && !passed ||
			slices.Contains(shell, "[ADJUDICATION: SUSTAINED]") && !parsed.Sustained() ||
			slices.Contains(shell, "[ARBITRATION: CREATOR]") && !parsed.CreatorWins() {
			r.Fatalf("the shell reads %q as %q", report, shell)
		}
	})
}
