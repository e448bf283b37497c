package mux

import (
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/text"
)

// serverNeeds matches the variables that say who the user is and where programs, settings and locales are.
var serverNeeds = text.Pattern(`^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TMUX_TMPDIR|LANG|LC_(ALL|CTYPE|MESSAGES)|` +
	`LOCALE_ARCHIVE|TERMINFO(_DIRS)?|LD_LIBRARY_PATH|XDG_[A-Z]+_(HOME|DIR)|HERDR_[A-Z_]+)=`)

// ServerEnvironment is the part of a caller's environment that a new server gets; nil stands for this process's.
// A server outlives its caller and serves other repositories, whose agents can read all that it holds.
func ServerEnvironment(caller []string) []string {
	if caller == nil {
		caller = os.Environ()
	}
	return slices.DeleteFunc(slices.Clone(caller), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !serverNeeds().MatchString(entry) || secret.IsName(name)
	})
}
