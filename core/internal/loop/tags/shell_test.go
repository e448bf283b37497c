package tags_test

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/proc"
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
