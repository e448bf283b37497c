package tags_test

import (
	"fmt"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/loop/tags"
)

// passesInBothLoops adds a pass to the lines, and fails the test if the two parsers disagree about it.
func passesInBothLoops(t *testing.T, lines string) bool {
	t.Helper()
	report := lines + "\n\n" + pass
	passed, problem := tags.Parse(report).Verdict()
	assert.Check(t, passed || strings.Contains(problem, "blocking finding"), "%q: %s", lines, problem)
	assert.Check(t, passed == (shellVerdict(shellTags(t, report)) == "PASS"), "the shell disagrees on %q", lines)
	return passed
}

func TestBlockingFindingsAsModelsWriteThem(t *testing.T) {
	want := []tags.Finding{{Severity: tags.Blocking, Path: "src/a.go", Line: 12, Text: "It leaks."}}
	for _, lines := range []string{
		"[FINDING: blocking] src/a.go:12 It leaks.",
		"- [FINDING: blocking] `src/a.go:12` — It leaks.",
		"1. **[FINDING: BLOCKING]** **src/a.go:12**: It leaks.",
		"- `[FINDING: blocking]` `src/a.go`:12-15 - It leaks.",
		"- Tests\n    - [finding:blocking] ./src/a.go:12:3: It leaks.",
		"1. Tests\n\n    [FINDING: blocking] src/a.go#L12 It leaks.",
		"Findings:\n    [FINDING: blocking] src/a.go:12 It leaks.",
		"> what the creator said\n[FINDING: blocking] src/a.go:12 It leaks.",
		"### [FINDING: blocking] src/a.go:12\n\nIt leaks.",
		"[FINDING: blocking]\nsrc/a.go:12 It leaks.",
		"| 1 | [FINDING: blocking] | src/a.go:12 | It leaks. |",
		"🔴 [FINDING: critical] [src/a.go:12](/repo/src/a.go:12) It leaks.",
		"[FINDING] src/a.go:12 It leaks.",
		"[Finding 2: 차단] src/a.go:12 It leaks.",
		"[BLOCKING] src/a.go:12 It leaks.",
		"FINDING: blocking src/a.go:12 It leaks.",
		"**Finding (blocking):** src/a.go:12 It leaks.",
		"[FINDING: blocking src/a.go:12 It leaks.",
		"Issue one: [FINDING: blocking] src/a.go:12 It leaks.",
		"- src/a.go:12 [FINDING: blocking] It leaks.",
		strings.Repeat("[FINDING: blocking] src/a.go:12 It leaks.\r\n", 3),
	} {
		assert.Check(t, cmp.DeepEqual(tags.Parse(lines+"\n\n"+reject).Findings(), want), lines)
		assert.Check(t, !passesInBothLoops(t, lines), lines)
	}
}

func TestFindingsKeepTheirWords(t *testing.T) {
	for line, want := range map[string][]tags.Finding{
		"[FINDING: minor] `my dir/한 글.md:3` A typo.":     {{tags.Minor, "my dir/한 글.md", 3, "A typo."}},
		"[FINDING: nit] pkg/__init__.py:3 `x` is unused": {{tags.Minor, "pkg/__init__.py", 3, "`x` is unused"}},
		"[FINDING: non-blocking] README.md is old":       {{tags.Minor, "", 0, "README.md is old"}},
		"[FINDING: minor] http://localhost:80 is down":   {{tags.Minor, "", 0, "http://localhost:80 is down"}},
		"[FINDING: minor] a:0 \x1b[2Jb":                  {{tags.Minor, "", 0, "a:0 [2Jb"}},
		"[FINDING: blocking]":                            {{tags.Blocking, "", 0, ""}},
		"[FINDING: minor] a:1 b [FINDING: blocking] c":   {{tags.Minor, "a", 1, "b"}, {tags.Blocking, "", 0, "c"}},
	} {
		assert.Check(t, cmp.DeepEqual(tags.Parse(line+"\n"+pass).Findings(), want), line)
		assert.Check(t, passesInBothLoops(t, line) == (want[len(want)-1].Severity == tags.Minor), line)
	}
}

func TestCitedFindingsAndProseAreNoFindings(t *testing.T) {
	const finding = "[FINDING: blocking] a.go:1 It leaks."
	for _, lines := range []string{
		"> " + finding, "```\n" + finding + "\n```", "Last round:\n\n    " + finding, "## Findings",
		"I have no `[FINDING: blocking]` lines.", "이전 [FINDING: blocking] 항목은 해결됨", "[FINDING: none]",
		"**Blocking**: none", "Blocking findings: none", "[Findings](#findings)", "Finding: the tests pass.",
	} {
		assert.Check(t, cmp.Len(tags.Parse(lines).Findings(), 0), lines)
		assert.Check(t, passesInBothLoops(t, lines), lines)
	}
}

func TestFindingsAreBoundedAndBlockingOnesStay(t *testing.T) {
	var report strings.Builder
	for i := range 200 {
		_, _ = fmt.Fprintf(&report, "[FINDING: minor] a.go:%d %s\n", i+1, strings.Repeat("가", 2000))
	}
	report.WriteString("[FINDING: blocking] b.go:1 It leaks.")
	found := tags.Parse(report.String()).Findings()
	assert.Equal(t, len(found), tags.MaxFindings+1)
	assert.Equal(t, len([]rune(found[0].Text)), tags.MaxFindingText)
	assert.Equal(t, found[tags.MaxFindings-1].String(), "[FINDING: blocking] b.go:1 It leaks.")
	assert.Equal(t, found[tags.MaxFindings].Text, "151 more findings are in the report itself.")
	assert.Assert(t, !passesInBothLoops(t, report.String()))
}
