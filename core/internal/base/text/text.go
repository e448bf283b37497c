// Package text keeps people's and agents' words inert on their way into and out of MAM.
package text

import (
	"fmt"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"
)

// Printable drops the control characters that could drive a terminal. Newlines and tabs stay.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if isControl(r) {
			return -1
		}
		return r
	}, s)
}

// Escaped spells out, as in JSON, the characters that Printable drops.
func Escaped(s string) string {
	var out strings.Builder
	for _, r := range s {
		if isControl(r) {
			_, _ = fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// Line is s as one printable line of at most width characters.
func Line(s string, width int) string {
	runes := []rune(strings.Join(strings.Fields(Printable(s)), " "))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}

// Shorten keeps the first limit bytes of s, and marks the cut.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "\n[…]"
}

// Thousands is a count with commas between its groups of digits.
func Thousands(n int64) string { return humanize.Comma(n) }

// ShellCommand quotes words so that a POSIX shell reads them back as they are.
func ShellCommand(words ...string) string { return shellescape.QuoteCommand(words) }
