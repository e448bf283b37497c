package tags_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/loop/tags"
)

// shellTags is what the shell loop's own parser makes of a report.
func shellTags(t *testing.T, report string) []string {
	out, err := proc.Command{
		Argv: []string{"awk", "-f", "../../../../skills/multi-agent-mux-loop/scripts/tags.awk"},
		Env:  append(os.Environ(), "LC_ALL=C"), Stdin: strings.NewReader(report),
	}.Output(t.Context())
	assert.NilError(t, err)
	return strings.Split(strings.TrimSuffix(out, "\n"), "\n")
}

func shellVerdict(found []string) string {
	verdict, _ := strings.CutPrefix(found[len(found)-1], "verdict ")
	return verdict
}

func TestShellParserAgreesOnTheExamples(t *testing.T) {
	t.Parallel()
	for _, c := range examples(t) {
		verdict := shellVerdict(shellTags(t, c.Report))
		if c.WellFormed {
			assert.Check(t, verdict == c.Verdict, "%s: %s", c.Name, verdict)
		} else {
			assert.Check(t, verdict != "PASS" && verdict != "NOT PASS", c.Name)
		}
	}
}

func TestShellParserPassesOrdinaryMarkdown(t *testing.T) {
	t.Parallel()
	for _, report := range []string{
		"## Verdict\n- tests pass\n- a < b\n" + pass,
		"Last round:\n\n> " + reject + "\n" + pass,
		"1. Ran:\n\n   ```sh\n   \t" + reject + "\n   <b>\n   ```\n\n" + pass,
		"- a\n  - b\n\n    ```\n    x\n    ```\n\n" + pass,
		"```code``` is no fence, and [verdict](https://example.com) no tag.\n" + pass,
	} {
		assert.Check(t, shellVerdict(shellTags(t, report)) == "PASS", report)
	}
}

func TestGoApprovesWhateverTheShellParserDoes(t *testing.T) {
	t.Parallel()
	margin := rapid.SampledFrom([]string{"", "", "", "", " ", "  ", "  ", "   ", "    ", "      ", "\t", "> ", "- ", "1. ", "- > ", "-\t"})
	body := rapid.SampledFrom([]string{"", "", "text", "```", "```", "````", "~~~", "``` go", "``` `", "~~~ `", "-", "===", "# h", "<div>", "<!--", "-->",
		"a\r```", "```\f", "\ufeff```", "[VERDICT: PASS]", "[VERDICT: NOT PASS]", "**[VERDICT: NOT PASS]**", "Verdict: not pass", "[VERDICT: 불합격]",
		"[ADJUDICATION: SUSTAINED]", "[ADJUDICATION: OVERRULED]", "[adjudication: overruled]", "[ARBITRATION: CREATOR]", "[REBUT: a]"})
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
