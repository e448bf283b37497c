package tags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// Severity says whether a finding stands in the way of an approval.
type Severity string

// A finding whose severity is missing or unknown is blocking.
const (
	Blocking Severity = "blocking"
	Minor    Severity = "minor"
)

// Finding is a line such as "[FINDING: blocking] path:line text".
type Finding struct {
	Severity Severity
	// Path is as the reviewer wrote it, so it may lie outside the tree. Path and Line are both set, or neither is.
	Path string
	Line int
	// Text is one printable line.
	Text string
}

// The limits of what Findings returns. The report itself keeps everything.
const (
	MaxFindings    = 50
	MaxFindingText = 400
	maxPath        = 300
	// searchedBytes is how much of a line is searched for a finding.
	searchedBytes = 4000
)

// tags.awk has the same patterns, because both loops must agree on whether a pass has a blocking finding.
var (
	// findingTag also matches the near misses "[Finding 2 - major]", "[BLOCKING]" and "Finding (blocking):".
	findingTag = text.Pattern(`(?i)\[[ *_]*finding([^a-z\]][^\]]*)?\]|\[(blocking|blocker|minor)\]|` +
		`finding[ *_0-9]*[:(][ *_(\[]*(blocking|minor)[\])]?`)
	// word tells a sentence that mentions the tag from the bullets and numbers before a finding.
	word = text.Pattern(`[A-Za-z\x{4000}-\x{D7FF}]`)
	// harmless is matched against the letters of a severity.
	harmless    = text.Pattern(`^(minor|nit|nitpick|low|taste|style|info|optional|suggestion|no[nt]blocking)$`)
	notALetter  = text.Pattern(`[^a-z]`)
	hasLocation = text.Pattern(`[^ ](:|#L)[0-9]`)
	// location reads "a.go:3", "a.go:3-9", "a.go:3:14" and "a.go#L3", also in backticks or as a link.
	location = text.Pattern("^(?:[*(\\[]*`([^`]+?)`?|\\**[(\\[]?([^\\s`*]+?)\\**)(?::L?|#L)([0-9]{1,9})" +
		"(?:[-–:,]L?[0-9]+)*[`*)]*(?:\\](?:\\([^)]*\\))?)?(?:[\\s:,;.—–]|$)")
)

// separators stand between a finding's tag, its location and its text.
const separators = " \t:|,-—–"

// findingList gathers the findings of a report, line by line.
type findingList struct {
	kept []Finding
	// leftOut counts, by severity, those that were over the limit.
	leftOut map[Severity]int
	// waiting is a finding whose words may be on the next line, as they are below a heading.
	waiting *Finding
}

// Findings lists the findings in the report's order, each once. A decorated or misspelled one counts too, since
// leaving it out could let a fault through. Over MaxFindings, minor ones go first, and a last entry counts the rest.
func (r Report) Findings() []Finding {
	all := slices.Clone(r.findings.kept)
	if count := r.findings.leftOut[Blocking] + r.findings.leftOut[Minor]; count > 0 {
		rest := Finding{Severity: Minor, Text: fmt.Sprintf("%d more findings are in the report itself.", count)}
		if r.findings.leftOut[Blocking] > 0 {
			rest.Severity = Blocking
		}
		all = append(all, rest)
	}
	return all
}

// read takes the next line outside the code fences. isTag is true of a line that has one of the other tags.
func (l *findingList) read(line string, where place, isTag bool) {
	line = line[:min(len(line), searchedBytes)]
	if where == indentedCode || strings.HasPrefix(strings.TrimLeft(line, " \t"), ">") {
		l.finish("")
		return
	}
	found := readFindings(line)
	if len(found) == 0 && !isTag {
		l.finish(line)
		return
	}
	for _, finding := range found {
		l.finish("")
		if l.waiting = &finding; finding.Text != "" {
			l.finish("")
		}
	}
	if isTag {
		l.finish("")
	}
}

// finish adds the waiting finding, with more words for it.
func (l *findingList) finish(words string) {
	if l.waiting != nil {
		l.add(l.waiting.with(strings.TrimLeft(words, " \t-")))
		l.waiting = nil
	}
}

func (l *findingList) add(finding Finding) {
	if slices.Contains(l.kept, finding) {
		return
	}
	if l.kept = append(l.kept, finding); len(l.kept) <= MaxFindings {
		return
	}
	drop := MaxFindings
	for i, kept := range l.kept {
		if kept.Severity == Minor {
			drop = i
		}
	}
	l.leftOut[l.kept[drop].Severity]++
	l.kept = slices.Delete(l.kept, drop, drop+1)
}

// readFindings returns the findings of one line. In the middle of a sentence, a tag counts only with a location.
func readFindings(line string) []Finding {
	if lower := strings.ToLower(line); !strings.Contains(lower, "finding") &&
		!strings.Contains(lower, "[block") && !strings.Contains(lower, "[minor") {
		return nil // This is much faster than the pattern.
	}
	tags := findingTag().FindAllStringIndex(line, -1)
	if tags == nil || word().MatchString(line[:tags[0][0]]) && !hasLocation().MatchString(line) {
		return nil
	}
	var found []Finding
	for i, tag := range tags {
		end := len(line)
		if i+1 < len(tags) {
			end = tags[i+1][0]
		}
		letters := notALetter().ReplaceAllString(strings.ToLower(line[tag[0]:tag[1]]), "")
		severity := strings.TrimPrefix(letters, "finding")
		if severity == "none" {
			continue
		}
		finding := Finding{Severity: Blocking}
		if harmless().MatchString(severity) {
			finding.Severity = Minor
		}
		before, after := strings.TrimLeft(line[:tag[0]], decoration), strings.TrimLeft(line[tag[1]:end], "*_`:")
		if i == 0 && hasLocation().MatchString(before) {
			after = strings.TrimRight(before, separators+"*") + " " + after
		}
		found = append(found, finding.with(after))
	}
	return found
}

// with adds words to a finding. They may start with its location.
func (f Finding) with(words string) Finding {
	if words = strings.Trim(words, separators); words == "" {
		return f
	}
	if at := location().FindStringSubmatch(words); at != nil && f.Path == "" {
		path := strings.TrimPrefix(cmp.Or(at[1], at[2]), "./")
		line, _ := strconv.Atoi(at[3])
		if line > 0 && len(path) <= maxPath && path == text.Printable(path) && !strings.Contains(path, "://") {
			f.Path, f.Line, words = path, line, strings.TrimLeft(words[len(at[0]):], separators)
		}
	}
	f.Text = text.Line(words, MaxFindingText)
	return f
}

// String is the finding as a reviewer should write it.
func (f Finding) String() string {
	if f.Path == "" {
		return fmt.Sprintf("[FINDING: %s] %s", f.Severity, f.Text)
	}
	return fmt.Sprintf("[FINDING: %s] %s:%d %s", f.Severity, f.Path, f.Line, f.Text)
}
