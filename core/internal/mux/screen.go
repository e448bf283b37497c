package mux

import (
	"regexp"
	"strings"
)

// Screen is what a pane shows now, whatever a person has scrolled to.
type Screen struct {
	// Styled is the visible text with its SGR escape sequences.
	Styled string
	// Title is empty where the program set none.
	Title string
}

var escapeSequence = regexp.MustCompile(`\x1b\[[0-9;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)`)

// Text is the screen without styles.
func (s Screen) Text() string {
	return escapeSequence.ReplaceAllString(s.Styled, "")
}

// Solid is Text with the dim parts left out. Agent CLIs draw suggestions dim, and what was typed solid.
func (s Screen) Solid() string {
	var solid strings.Builder
	dim := false
	keep := func(part string) {
		if dim {
			part = strings.Repeat("\n", strings.Count(part, "\n"))
		}
		solid.WriteString(part)
	}
	from := 0
	for _, at := range escapeSequence.FindAllStringIndex(s.Styled, -1) {
		keep(s.Styled[from:at[0]])
		dim = dimAfter(s.Styled[at[0]:at[1]], dim)
		from = at[1]
	}
	keep(s.Styled[from:])
	return solid.String()
}

func dimAfter(sequence string, dim bool) bool {
	if !strings.HasPrefix(sequence, "\x1b[") || !strings.HasSuffix(sequence, "m") {
		return dim
	}
	codes := strings.Split(sequence[2:len(sequence)-1], ";")
	for i := 0; i < len(codes); i++ {
		switch codes[i] {
		case "2":
			dim = true
		case "", "0", "22":
			dim = false
		case "38", "48", "58": // a colour follows, as 5;N or 2;R;G;B
			if i+1 < len(codes) && codes[i+1] == "5" {
				i += 2
			} else {
				i += 4
			}
		}
	}
	return dim
}

// Tail is the last n lines that are not blank.
func (s Screen) Tail(n int) string {
	var lines []string
	for line := range strings.Lines(s.Text()) {
		if line = strings.TrimRight(line, " \r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
