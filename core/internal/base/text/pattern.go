package text

import (
	"regexp"
	"sync"
)

// Pattern is a regular expression that is compiled at its first use. mam starts on every hook call, and compiling all
// of its patterns would take a third of that start.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
