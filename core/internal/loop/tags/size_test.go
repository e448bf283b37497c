package tags_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/loop/tags"
)

func TestNestingHasAStatedLimit(t *testing.T) {
	for mark, most := range map[string]int{"- ": 20, "1. ": 20, "> ": 40, "> - ": 13} {
		passed, problem := tags.Parse(strings.Repeat(mark, most) + "a\n\n" + pass).Verdict()
		assert.Check(t, passed, "%q: %s", mark, problem)
		for _, count := range []int{most + 1, 3000} {
			_, problem = tags.Parse(strings.Repeat(mark, count) + "a\n\n" + pass).Verdict()
			assert.Check(t, cmp.Contains(problem, "the limit is 20 lists or 40 quotes"), mark)
		}
	}
}

func TestRepeatedTagsCountOnceTowardsTheirLimit(t *testing.T) {
	passed, _ := tags.Parse(strings.Repeat(pass, 5000)).Verdict()
	assert.Assert(t, passed)
	var report strings.Builder
	for i := range 1000 {
		_, _ = fmt.Fprintf(&report, "[REBUT: a%d]\n", i)
	}
	_, problem := tags.Parse(report.String() + pass).Verdict()
	assert.Equal(t, problem, "it has more than 1000 different tags")
}

func TestALongLineWithTabsIsNotCopiedForEachMark(t *testing.T) {
	report := strings.Repeat(">\t", 30) + strings.Repeat("a", 1<<20) + "\n\n" + pass
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	passed, _ := tags.Parse(report).Verdict()
	runtime.ReadMemStats(&after)
	assert.Assert(t, passed)
	assert.Assert(t, after.TotalAlloc-before.TotalAlloc < 4<<20)
}
