// Package text keeps people's and agents' words inert on their way into and out of MAM.
package text

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MiB is the unit of MAM's size limits.
const MiB = 1 << 20

// ReadFile reads a file that a person or an agent wrote. See Read.
func ReadFile(path string, limit int64) (string, error) {
	// A FIFO in the file's place must not hang the reader.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Read(file, path, limit)
}

// Read returns UTF-8 text with LF line ends and no byte order mark, and refuses more than limit bytes.
func Read(from io.Reader, name string, limit int64) (string, error) {
	limited := &io.LimitedReader{R: from, N: limit + 1}
	data, err := io.ReadAll(transform.NewReader(limited, encoding.BOMOverride(encoding.UTF8.NewDecoder())))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", name, err)
	}
	if limited.N == 0 {
		return "", fmt.Errorf("%s is over the limit of %d MiB; shorten it", name, limit/MiB)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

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
func Thousands(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Thousands(n/1000), n%1000)
}

var shellSafe = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./-]+$`)

// ShellCommand quotes words so that a POSIX shell reads them back as they are.
func ShellCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
