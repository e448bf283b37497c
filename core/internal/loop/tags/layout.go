package tags

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/yuin/goldmark/parser"
)

// eachLine visits the lines that are neither blank nor in a code fence, and returns what makes the report unreadable.
//
// To CommonMark a fence mark right below <details> is HTML, and to its writer it is a fence. A report is therefore
// read with and without HTML, and only what holds both ways counts.
func eachLine(report string, visit func(line string, where place)) (unreadable string) {
	source := normalize(report)
	if source == "" {
		return "the report is empty"
	}
	if len(source) > 8<<20 {
		runtime.GC() // Otherwise the heap may grow to twice the size of both copies before the first one is freed.
	}
	withHTML, withoutHTML := newBlockReader(source, parser.NewHTMLBlockParser()), newBlockReader(source)
	hasHTML := strings.Contains(source, "<")
	for line := range strings.Lines(source) {
		where := withHTML.next()
		if hasHTML {
			where = agree(where, withoutHTML.next())
		}
		if withHTML.tooDeep || withoutHTML.tooDeep {
			return fmt.Sprintf("it is nested too deeply: the limit is %d lists or %d quotes", maxDepth/2, maxDepth)
		}
		if line != "\n" && where != fenced {
			visit(strings.TrimSuffix(line, "\n"), where)
		}
	}
	if withHTML.openFences+withoutHTML.openFences > 0 {
		return "a code fence is left open"
	}
	return ""
}

func agree(withHTML, withoutHTML place) place {
	switch {
	case withHTML == inHTML && withoutHTML == fenced:
		return fenced
	case withHTML != inHTML && withHTML != withoutHTML:
		return disputed
	}
	return withHTML
}

// normalize drops what does not matter: the byte order mark, the kind of line end, trailing blanks and repeated
// blank lines.
func normalize(report string) string {
	report = strings.ReplaceAll(strings.TrimPrefix(report, "\ufeff"), "\r\n", "\n")
	var kept strings.Builder
	kept.Grow(len(report) + len(report)/16 + 1)
	afterBlank := true
	for line := range strings.SplitSeq(strings.ReplaceAll(report, "\r", "\n"), "\n") {
		if line = strings.TrimRight(line, " \t"); line != "" || !afterBlank {
			if len(line) > longLine {
				kept.WriteString(expandTabs(line[:marksSize]))
				line = line[marksSize:]
			}
			kept.WriteString(line)
			kept.WriteByte('\n')
		}
		afterBlank = line == ""
	}
	return kept.String()
}

// goldmark copies a line for each tab among its quote and list marks, so a long line gets spaces there instead.
const (
	longLine = 64 << 10
	// marksSize is more than the marks of maxDepth blocks can take.
	marksSize = 1 << 10
)

// expandTabs keeps the meaning of marks, since CommonMark has a tab stop every four columns.
func expandTabs(marks string) string {
	var expanded []byte
	for _, b := range []byte(marks) {
		if b == '\t' {
			expanded = append(expanded, "    "[len(expanded)%4:]...)
		} else {
			expanded = append(expanded, b)
		}
	}
	return string(expanded)
}
