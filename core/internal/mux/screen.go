package mux

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Screen is what a pane shows now, whatever a person has scrolled to.
type Screen struct {
	// Styled is the visible text with its SGR escape sequences.
	Styled string
	// Title is empty where the program set none.
	Title string
}

// Text is the screen without styles.
func (s Screen) Text() string { return ansi.Strip(s.Styled) }

// Solid is Text with the dim parts left out. Agent CLIs draw suggestions dim, and what was typed solid.
func (s Screen) Solid() string {
	var solid strings.Builder
	dim := false
	for rest := s.Styled; rest != ""; {
		part, _, length, _ := ansi.DecodeSequence(rest, ansi.NormalState, nil)
		if strings.HasPrefix(part, "\x1b") {
			dim = dimAfter(part, dim)
		} else if !dim || part == "\n" {
			solid.WriteString(part)
		}
		rest = rest[max(length, 1):]
	}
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
		case "38", "48", "58":
			// A colour follows, as 5;N or 2;R;G;B. Its numbers must not be read as styles.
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
