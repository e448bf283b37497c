// Package secret keeps the values of the caller's secret variables out of what is meant to be shared.
package secret

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
)

const (
	// Masked stands in the place of a secret.
	Masked = "[masked]"
	// shortest keeps values such as "true" and "1" from being masked wherever they appear.
	shortest = 8
)

// IsName reports whether a variable's name marks its value as a secret.
func IsName(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc([]string{"TOKEN", "KEY", "SECRET", "PASSWORD"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}

// Mask replaces the value of each variable with TOKEN, KEY, SECRET or PASSWORD in its name.
func Mask(text string) string { return mask(text, values()) }

// Unmask takes an edited copy of Mask(original), and gives each line that was not edited its secrets back.
func Unmask(edited, original string) string {
	secrets, lines := values(), strings.Split(edited, "\n")
	originals := map[string]string{}
	for line := range strings.SplitSeq(original, "\n") {
		originals[mask(line, secrets)] = line
	}
	for i, line := range lines {
		lines[i] = cmp.Or(originals[line], line)
	}
	return strings.Join(lines, "\n")
}

func mask(text string, secrets []string) string {
	for _, value := range secrets {
		if !strings.Contains(text, value[:shortest]) {
			continue
		}
		text = strings.ReplaceAll(text, value, Masked)
		// A text that was cut short may end in the first part of a secret.
		for length := len(value) - 1; length >= shortest && strings.Contains(text, "…"); length-- {
			for _, cut := range []string{"…", "\n[…]"} {
				text = strings.ReplaceAll(text, value[:length]+cut, Masked+cut)
			}
		}
	}
	return text
}

// values returns the longest first, so that a secret that contains another is masked whole.
func values() []string {
	var found []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if len(value) < shortest || !IsName(name) {
			continue
		}
		inJSON, _ := json.Marshal(value)
		found = append(found, value, string(inJSON[1:len(inJSON)-1]))
		// A key of several lines may be printed indented, or with other line ends.
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortest {
				found = append(found, line)
			}
		}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(found)
}
