// Package tags reads the tags in an agent's report. Wherever a report can be read in two ways, it takes the one
// that approves nothing.
package tags

import (
	"cmp"
	"fmt"
	"slices"

	"multi-agent-mux/core/internal/base/text"
)

// maxMentions bounds the memory for a report's tags. Lines that say the same count once.
const maxMentions = 1000

// Report is a parsed report.
type Report struct {
	mentions []mention
	// closing is the mention on the last line outside the fences. It has no name if that line has none.
	closing  mention
	findings findingList
	// unreadable is a fault of the whole report. Nothing in such a report approves or withdraws anything.
	unreadable string
}

// Parse takes time in proportion to the report's size, and memory for one copy of it.
func Parse(report string) Report {
	parsed := Report{findings: findingList{leftOut: map[Severity]int{}}}
	seen, tooMany := map[meaning]bool{}, ""
	unreadable := eachLine(report, func(line string, where place) {
		found, isTag := readMention(line, where)
		parsed.findings.read(line, where, isTag)
		parsed.closing = found
		switch {
		case !isTag || seen[found.meaning()]:
		case len(seen) == maxMentions:
			tooMany = fmt.Sprintf("it has more than %d different tags", maxMentions)
		default:
			parsed.mentions, seen[found.meaning()] = append(parsed.mentions, found), true
		}
	})
	parsed.findings.finish("")
	parsed.unreadable = cmp.Or(unreadable, tooMany)
	return parsed
}

// Verdict is the reviewer's decision. A report that is not well formed, or that passes a change in spite of a
// blocking finding, never passes, and problem says what is wrong.
func (r Report) Verdict() (pass bool, problem string) {
	if r.unreadable != "" {
		return false, r.unreadable
	}
	if r.closing.name == "VERDICT" {
		return r.closingVerdict(r.closing)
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
	if last.value != "PASS" {
		return false, ""
	}
	for _, finding := range r.findings.kept {
		if finding.Severity == Blocking {
			return false, fmt.Sprintf("it says PASS but has a blocking finding: %q", text.Line(finding.String(), 120))
		}
	}
	return true, ""
}

// PassesDespiteFinding reports whether a blocking finding is all that keeps the report from being a pass.
func (r Report) PassesDespiteFinding() bool {
	pass, _ := r.Verdict()
	r.findings.kept = nil
	passWithout, _ := r.Verdict()
	return passWithout && !pass
}

// Escalates reports whether a reviewer wants the plan revised.
func (r Report) Escalates() bool { return len(r.values("ESCALATE")) > 0 }

// Asks reports whether the agent has a question for a person.
func (r Report) Asks() bool { return len(r.values("QUESTION")) > 0 }

// Rebuttals names the reviewers whom the creator contradicts, each once, in order.
func (r Report) Rebuttals() []string { return r.values("REBUT") }

// Sustained reports whether a reviewer withdraws its objection.
func (r Report) Sustained() bool { return r.onlySays("ADJUDICATION", "SUSTAINED") && !r.objects() }

// SustainsItself reports whether a reviewer says SUSTAINED and still objects. In a court, that word means that the
// objection wins.
func (r Report) SustainsItself() bool { return r.onlySays("ADJUDICATION", "SUSTAINED") && r.objects() }

func (r Report) objects() bool {
	return r.contradicts("VERDICT", "PASS") ||
		slices.ContainsFunc(r.findings.kept, func(f Finding) bool { return f.Severity == Blocking })
}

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
	for _, m := range r.mentions {
		if m.name == name && m.flaw() == "" {
			values = append(values, m.value)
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
