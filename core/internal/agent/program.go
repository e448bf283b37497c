package agent

import (
	"cmp"
	"slices"
	"strings"
)

// Executable is the CLI's program, or what --command put in its place.
func (in Instance) Executable(program string) string {
	return cmp.Or(in.Settings.Command, program)
}

// Program is Executable for a caller that works in another folder than the agent.
func (in Instance) Program(usual string) string {
	program := in.Executable(usual)
	if strings.Contains(program, "/") {
		return in.Abs(program)
	}
	return program
}

// AtHome returns env with the CLI's home as it was at launch.
func (in Instance) AtHome(env []string) []string {
	for name, value := range in.Settings.Home {
		setsIt := func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
		env = slices.DeleteFunc(slices.Clone(env), setsIt)
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
