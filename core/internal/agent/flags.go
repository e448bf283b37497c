package agent

import (
	"slices"
	"strings"
)

// GivenFlag returns the first of the flags that the user's agent args hold, or else nothing.
func (in Instance) GivenFlag(flags ...string) string {
	for _, arg := range in.Settings.Args {
		name, _, _ := strings.Cut(arg, "=")
		if slices.Contains(flags, name) {
			return name
		}
	}
	return ""
}
