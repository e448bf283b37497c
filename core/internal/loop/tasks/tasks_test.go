package tasks

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestABacklogReadsAlikeHoweverItIsWritten(t *testing.T) {
	want := []string{"Add a flag.", "Fix the parser:\n```\n- no task\n## nor this\n```", "Write docs\n- the flag"}
	const code = "```\n- no task\n## nor this\n```\n"
	indented := func(by, lines string) string { return by + strings.ReplaceAll(lines, "\n", "\n"+by) + "\n" }
	list := func(a, b, c, indent string) string {
		return a + "Add a flag.\n" + b + "Fix the parser:\n" + indented(indent, code) +
			c + "Write docs\n" + indent + "- the flag\n"
	}
	dashes := list("- ", "- ", "- ", "  ")
	for name, markdown := range map[string]string{
		"dashes":                dashes,
		"mixed marks":           list("* ", "+ ", "- ", "  "),
		"numbers":               list("1. ", "2. ", "3) ", "   "),
		"numbers, two spaces":   list("1. ", "1. ", "1. ", "  "),
		"four spaces":           list("- ", "- ", "- ", "    "),
		"tabs":                  list("-\t", "-\t", "-\t", "\t"),
		"boxes":                 "- [x] Done.\n  - its part\n- [X] Done too.\n" + list("- [ ] ", "- [] ", "- ", "  "),
		"title and prose":       "# Backlog\n\nFor tonight:\n" + dashes + "\nThat is all.\n",
		"underlined title":      "Backlog\n-------\n\n" + dashes,
		"front matter":          "---\ntags:\n- work\n---\n" + dashes,
		"comment and code":      "<!--\n- not yet\n-->\n" + code + "\n" + dashes,
		"empty item, no ending": "-\n- [ ]\n" + strings.TrimSpace(dashes),
		"sections with asides": "## Add a flag.\n\n---\n\n## Fix the parser:\n" + code + "<!--\n## Later\n-->\n" +
			"## Write docs\n- the flag\n## Done\n\n- [x] one\n- [x] two\n",
		"indented list": indented("  ", dashes),
		"sections": "# Backlog\n- a remark\n\n## Add a flag.\n\n## [x] Done\nText.\n## Fix the parser:\n" + code +
			"## [ ] Write docs\n- the flag\n\n# Appendix\nText.\n",
	} {
		got, _, err := Parse(markdown)
		assert.NilError(t, err)
		assert.Check(t, strings.Join(got, "|") == strings.Join(want, "|"), "%s: %q", name, got)
	}
}

func TestTickedTasksAreCounted(t *testing.T) {
	open, ticked, err := Parse("- [x] one\n- [x](link) is no box\n")
	assert.NilError(t, err)
	assert.DeepEqual(t, open, []string{"[x](link) is no box"})
	assert.Equal(t, ticked, 1)
}

func TestDeepNestingIsRefused(t *testing.T) {
	_, _, err := Parse(strings.Repeat("- ", 300_000) + "task")
	assert.ErrorContains(t, err, "nested")
}

func FuzzParse(f *testing.F) {
	f.Add("# Title\n\n- [ ] one\n\n\t> two\n## three\n===\n[a]: b\n")
	f.Fuzz(func(t *testing.T, markdown string) {
		open, _, _ := Parse(markdown)
		for _, task := range open {
			assert.Assert(t, strings.TrimSpace(task) != "")
		}
	})
}

// Whatever the first task of a list or a plan says, it takes nothing from the task after it.
func FuzzNeighbours(f *testing.F) {
	f.Add("[ ] one\n```\n## two")
	f.Add("<!--\n- [x] a\n\n1. b")
	f.Fuzz(func(t *testing.T, first string) {
		if strings.Contains(first, "\r") {
			return
		}
		open, _, err := Parse("- first\n    " + strings.ReplaceAll(first, "\n", "\n    ") + "\n- last\n")
		if err == nil {
			assert.Assert(t, len(open) == 2 && open[1] == "last", "%q", open)
		}
	})
}
