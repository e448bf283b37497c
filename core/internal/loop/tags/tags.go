// Package tags reads the tags in an agent's report. Wherever a report can be read in two ways, it takes the one
// that approves nothing.
package tags

import (
	"slices"
	"strings"
)

// Report is a parsed report.
type Report struct {
	mentions []mention
	// endsInMention tells that the last mention is the last line outside the fences.
	endsInMention bool
	// unreadable is a fault of the whole report. Nothing in such a report approves or withdraws anything.
	unreadable string
}

// Parse takes time in proportion to the report's size.
func Parse(report string) Report {
	source, lines := normalize(report)
	if lines == 0 {
		return Report{unreadable: "the report is empty"}
	}
	blocks := readLayout([]byte(source), lines)
	if blocks.tooDeep {
		return Report{unreadable: "its lists or quotes are nested too deeply"}
	}
	var parsed Report
	if blocks.openFences > 0 {
		parsed.unreadable = "a code fence is left open"
	}
	number := 0
	for line := range strings.SplitSeq(source, "\n") {
		if where := blocks.places[number]; line != "" && where != fenced {
			var found mention
			if found, parsed.endsInMention = readMention(line, where); parsed.endsInMention {
				parsed.mentions = append(parsed.mentions, found)
			}
		}
		number++
	}
	return parsed
}

// normalize drops what does not matter: the byte order mark, the kind of line end, trailing blanks and repeated
// blank lines. It returns the rest, and how many lines that has.
func normalize(report string) (source string, lines int) {
	report = strings.ReplaceAll(strings.TrimPrefix(report, "\ufeff"), "\r\n", "\n")
	var kept strings.Builder
	kept.Grow(len(report) + 1)
	afterBlank := true
	for line := range strings.SplitSeq(strings.ReplaceAll(report, "\r", "\n"), "\n") {
		if line = strings.TrimRight(line, " \t"); line != "" || !afterBlank {
			kept.WriteString(line)
			kept.WriteByte('\n')
			lines++
		}
		afterBlank = line == ""
	}
	return kept.String(), lines
}

// Verdict is the reviewer's decision. A report that is not well formed never passes, and problem says what is wrong.
func (r Report) Verdict() (pass bool, problem string) {
	if r.unreadable != "" {
		return false, r.unreadable
	}
	if len(r.mentions) > 0 && r.endsInMention {
		if last := r.mentions[len(r.mentions)-1]; last.name == "VERDICT" {
			return r.closingVerdict(last)
		}
	}
	if len(r.values("VERDICT")) > 0 {
		return false, "the verdict is not the last line"
	}
	if miss := r.NearMiss("VERDICT"); miss != "" {
		return false, miss
	}
	return false, "the verdict is missing: no line outside code fences is [VERDICT: PASS] or [VERDICT: NOT PASS]"
}

func (r Report) closingVerdict(last mention) (pass bool, problem string) {
	if last.flaw() != "" {
		return false, last.describe()
	}
	if r.contradicts("VERDICT", last.value) {
		return false, "it has two verdicts that disagree"
	}
	return last.value == "PASS", ""
}

// Escalates reports whether a reviewer wants the plan revised.
func (r Report) Escalates() bool { return len(r.values("ESCALATE")) > 0 }

// Asks reports whether the agent has a question for a person.
func (r Report) Asks() bool { return len(r.values("QUESTION")) > 0 }

// Rebuttals names the reviewers whom the creator contradicts, each once, in order.
func (r Report) Rebuttals() []string { return r.values("REBUT") }

// Sustained reports whether a reviewer withdraws its objection.
func (r Report) Sustained() bool { return r.onlySays("ADJUDICATION", "SUSTAINED") }

// CreatorWins reports whether the arbiter withdraws an objection.
func (r Report) CreatorWins() bool { return r.onlySays("ARBITRATION", "CREATOR") }

// NearMiss describes the first line that was probably meant as one of the named tags, but does not count.
func (r Report) NearMiss(names ...string) string {
	for _, m := range r.mentions {
		if slices.Contains(names, m.name) && !m.cited() && m.flaw() != "" {
			return m.describe()
		}
	}
	return ""
}

// values lists the different values of the tags that count.
func (r Report) values(name string) []string {
	var values []string
	seen := map[string]bool{}
	for _, m := range r.mentions {
		if m.name == name && !seen[m.value] && m.flaw() == "" {
			values, seen[m.value] = append(values, m.value), true
		}
	}
	return values
}

func (r Report) onlySays(name, value string) bool {
	return r.unreadable == "" && slices.Contains(r.values(name), value) && !r.contradicts(name, value)
}

// contradicts also heeds tags that are too flawed to count: a rejection in bold is still a rejection.
func (r Report) contradicts(name, value string) bool {
	return slices.ContainsFunc(r.mentions, func(m mention) bool {
		return m.name == name && m.value != value && m.value != "" && m.alone && !m.cited()
	})
}
