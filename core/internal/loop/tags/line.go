package tags

import (
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// spellings lists the values that each tag takes. REBUT takes any name instead.
var spellings = map[string][]string{
	"VERDICT":      {"PASS", "NOT PASS"},
	"ESCALATE":     {"PLANNER"},
	"QUESTION":     {""},
	"REBUT":        nil,
	"ADJUDICATION": {"SUSTAINED", "OVERRULED"},
	"ARBITRATION":  {"CREATOR", "REVIEWER"},
}

// decoration is what Markdown, or a writer's habit, puts around a tag.
const decoration = " \t*_~`#>+-.)\"'0123456789\u00a0\u200b\ufeff"

// mention is a line outside the fences that starts with a tag, or with something like one.
type mention struct {
	line  string
	place place
	// name and value are as the writer meant them: upper case, but for a reviewer's name.
	name, value string
	// alone is false when words follow on the line.
	alone bool
}

// readMention recognises a tag however it is decorated.
func readMention(line string, where place) (mention, bool) {
	body, bracketed := strings.CutPrefix(strings.TrimLeft(line, decoration), "[")
	body, rest, _ := strings.Cut(body, "]")
	name, value, _ := strings.Cut(body, ":")
	if name = strings.Trim(name, decoration); len(name) > len("ADJUDICATION") || strings.HasPrefix(rest, "(") {
		return mention{}, false // This is prose, or a link.
	}
	found := mention{
		line: line, place: where, name: strings.ToUpper(name), value: strings.Trim(value, " \t"),
		alone: strings.Trim(rest, decoration) == "",
	}
	if _, known := spellings[found.name]; !known {
		return mention{}, false
	}
	if found.name != "REBUT" {
		found.value = strings.ToUpper(text.Shorten(strings.Trim(value, decoration), 100))
	}
	// Without brackets, "## Verdict" and "Question: why?" are ordinary prose.
	if !bracketed && (found.value == "" || !found.knownValue()) {
		return mention{}, false
	}
	return found, true
}

// meaning is all that a Report asks of a mention, so that two with the same meaning need to be kept only once.
type meaning struct {
	name, value, flaw string
}

func (m mention) meaning() meaning { return meaning{m.name, m.value, m.flaw()} }

func (m mention) knownValue() bool {
	if m.name == "REBUT" {
		return m.value != "" && !strings.ContainsAny(m.value, " \t,[<`*")
	}
	return slices.Contains(spellings[m.name], m.value)
}

// tag is the right spelling.
func (m mention) tag() string {
	if m.value == "" {
		return "[" + m.name + "]"
	}
	return "[" + m.name + ": " + m.value + "]"
}

// cited is true of a line that shows a tag without meaning it: marked as a quote, or indented as code.
func (m mention) cited() bool {
	body := strings.TrimLeft(m.line, " ")
	return len(m.line)-len(body) > 3 || body[0] == '\t' || body[0] == '>'
}

// flaw says why the line does not count as a tag. It is empty if it does.
func (m mention) flaw() string {
	switch {
	case m.cited():
		return "is quoted or indented as code"
	case !m.alone:
		return "has more than the tag on it"
	case !m.knownValue():
		return "has an unknown value"
	case strings.TrimLeft(m.line, " ") != m.tag():
		return "is decorated or misspelled"
	case m.place == quoted:
		return "continues the quote above it, for lack of a blank line"
	case m.place != prose:
		return "is inside HTML, or inside a code fence that HTML obscures"
	}
	return ""
}

func (m mention) describe() string {
	return fmt.Sprintf("the line %q %s", text.Line(m.line[:min(len(m.line), 400)], 80), m.flaw())
}
