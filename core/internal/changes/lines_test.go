package changes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"pgregory.net/rapid"
)

func TestUndoLines(t *testing.T) {
	const f, g, h = "f() {|return nil|}|", "g() {|return nil|}|", "h() {|return nil|}|"
	for name, c := range map[string]struct {
		before, after, now, want string
		mixed                    bool
	}{
		"added, and more after it": {f, f + g, f + g + h, f + h, false},
		"added, then discarded":    {f, f + g, "top|" + f, "top|" + f, false},
		"removed, then discarded":  {f + g + h, f + h, "top|" + f + g + h, "top|" + f + g + h, false},
		"removed, and more above":  {f + g + h, f + h, "top|" + f + h, "top|" + f + g + h, false},
		"a repeated line":          {"a|x|b|", "a|x|x|b|", "a|x|x|b|c|", "a|x|b|c|", false},
		"a swap":                   {"a|check|use|b|", "a|use|check|b|", "a|use|check|b|c|", "a|check|use|b|c|", false},
		"the new line is deleted":  {"a|check|b|", "a|skip|b|", "a|b|", "a|check|b|", false},
		"no final line break":      {"a", "a|bad", "top|a|bad", "top|a", false},
		"carriage returns":         {"a|", "a|bad|", "a\r|bad\r|", "a\r|", false},
		"wrapped by a formatter":   {"a|b|", "a|run(x, y)|b|", "a|run(|x,|y)|b|", "a|b|", true},
	} {
		lines := strings.NewReplacer("|", "\n").Replace
		undone := undoLines(lines(c.before), lines(c.after), lines(c.now), false)
		assert.Check(t, undone.without == lines(c.want) && undone.mixed == c.mixed, "%s: %+v", name, undone)
	}
}

// Among lines that repeat, as they do in code, an undoing finds all of the agent's lines and none of the user's.
func TestUndoLinesKeepsAuthorsApart(t *testing.T) {
	common := []string{"}\n", "\n", "return\n", ""}
	rapid.Check(t, func(t *rapid.T) {
		edited := func(lines []string, author string) []string {
			lines = slices.Clone(lines)
			for i := range rapid.IntRange(1, 12).Draw(t, "edits") {
				at := rapid.IntRange(0, len(lines)).Draw(t, "at")
				line := rapid.SampledFrom(append(common, fmt.Sprint(author, i, "\n"))).Draw(t, "line")
				if line != "" {
					lines = slices.Insert(lines, at, line)
				} else if at < len(lines) {
					lines = slices.Delete(lines, at, at+1)
				}
			}
			return lines
		}
		before := edited(nil, "old")
		after := edited(before, "agent")
		now := edited(after, "user")
		dormant := rapid.Bool().Draw(t, "dormant")
		undone := undoLines(strings.Join(before, ""), strings.Join(after, ""), strings.Join(now, ""), dormant)
		assert.Assert(t, !strings.Contains(undone.without, "agent"), undone.without)
		for _, line := range now {
			assert.Assert(t, !strings.HasPrefix(line, "user") || strings.Contains(undone.without, line), line)
		}
	})
}
