package delegation

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestNeedsNameTheSetting(t *testing.T) {
	for report, setting := range map[string]string{
		"No download.\r\n[NEEDS: network]\r\n":    "`network: true`",
		"- **[needs: Network pypi.org]**":         "`network: true`",
		"`[NEEDS: writable ~/.gradle]`":           "`writable: [\"~/.gradle\"]`",
		"[NEEDS: allow pytest -k 'a[1]']\n\nDone": "`allow: [\"pytest -k 'a[1]'\"]`",
	} {
		advice := Needs("maker", report)
		assert.Assert(t, cmp.Len(advice, 1), report)
		assert.Check(t, cmp.Contains(advice[0], setting))
	}
	for _, report := range []string{limitsSection, "I could add [NEEDS: network]", "[NEEDS: writable]"} {
		assert.Check(t, cmp.Len(Needs("maker", report), 0), report)
	}
}
