package report

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestDiffOverTheLimitIsCutAndSaysSo(t *testing.T) {
	const start = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -0,0 +1,20000 @@\n"
	line := "+" + strings.Repeat("x", 1000) + "\n"
	got, err := readDiff(strings.NewReader(start + strings.Repeat(line, 20_000)))
	assert.NilError(t, err)
	assert.Assert(t, got.Cut && got.Count == 1 && got.Added < 20_000)
}

// A changed SQL comment looks like the header of the next file.
func TestLinesThatLookLikeHeadersStayInTheirFile(t *testing.T) {
	got, err := readDiff(strings.NewReader("diff --git a/a.sql b/a.sql\n--- a/a.sql\n+++ b/a.sql\n" +
		"@@ -1,2 +1,2 @@\n--- one\n+++ two\n same\n@@ -9 +9 @@\n-a\n+b\n"))
	assert.NilError(t, err)
	assert.DeepEqual(t, []int{got.Count, got.Added, got.Removed}, []int{1, 2, 2})
}
