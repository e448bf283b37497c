package tests

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

func TestLongReportOfListItemsIsReadWithin100MB(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("report.md", strings.Repeat("- a\n", 1_200_000)+"\n[VERDICT: PASS]\n")
	verdict := w.Mam("verdict", "report.md").Start()
	peak := verdict.PeakMemory(func() {})
	assert.Equal(t, verdict.Wait().OK().Stdout, "PASS\n")
	assert.Assert(t, peak > 0 && peak < 100e6, peak)
}
