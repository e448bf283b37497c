package agent

import (
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
)

// CommandTimeout bounds a CLI's own commands, such as the one that deletes a conversation.
const CommandTimeout = 2 * time.Minute

// The reasons for which a kind refuses an agent arg.
const (
	ChoosesConversation = "MAM chooses its conversation"
	ChoosesFolder       = "MAM's own --workspace and --worktree choose its folder"
	HidesTurns          = "MAM could not follow its turns"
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

// RefuseFlags is an error if the user's agent args hold one of the flags.
func (in Instance) RefuseFlags(because string, flags ...string) error {
	if flag := in.GivenFlag(flags...); flag != "" {
		return fault.Usage.Errorf("%s cannot take %s here, because %s; leave it out", in.Agent, flag, because)
	}
	return nil
}

// DefaultFlag sets the first of the flags to value, unless value is empty or the user's agent args hold one of them.
func (in Instance) DefaultFlag(value string, flags ...string) []string {
	if value == "" || in.GivenFlag(flags...) != "" {
		return nil
	}
	return []string{flags[0] + "=" + value}
}

// FlagValue is what one of the flags is set to in argv, as "--flag value" or "--flag=value".
func FlagValue(argv []string, flags ...string) string {
	for i, arg := range argv {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(flags, name):
		case joined:
			return value
		case i+1 < len(argv):
			return argv[i+1]
		}
	}
	return ""
}

// Getenv reads the environment that the agent will get.
func (l Launch) Getenv(name string) string { return FlagValue(l.Env, name) }

// WritableFolders are those of --writable, as absolute paths.
func (in Instance) WritableFolders() (folders []string) {
	for _, folder := range in.Settings.Writable {
		folders = append(folders, in.Abs(folder))
	}
	return folders
}

var shellOperator = text.Pattern(`&&|\|\|?|;`)

// AllowedCommands splits the lines of --allow at shell operators, for a CLI that judges each command of a line
// by itself. A line with quotes stays whole, since its operators may be text.
func (in Instance) AllowedCommands() (commands []string) {
	for _, line := range in.Settings.Allow {
		parts := []string{line}
		if !strings.ContainsAny(line, "'\"\\`(") {
			parts = shellOperator().Split(line, -1)
		}
		for _, part := range parts {
			if part = strings.TrimSpace(part); part != "" {
				commands = append(commands, part)
			}
		}
	}
	return commands
}
