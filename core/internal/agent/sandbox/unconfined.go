package sandbox

import (
	"fmt"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// ListedCommands are all that an agent may run where there is no sandbox: what the user allowed, and the job
// commands. Those leave out `job submit`, whose --validate would run any command.
func ListedCommands(launch agent.Launch) []string {
	var commands []string
	for _, verb := range []string{"start", "progress", "done", "fail", "status", "list", "logs"} {
		commands = append(commands, text.ShellCommand(launch.Mam, "job", verb))
	}
	return append(commands, launch.AllowedCommands()...)
}

// Warning tells the user what a failed Probe means for an agent.
func Warning(cause error) string {
	return fmt.Sprintf("it has no sandbox, so it runs only the commands that you allow: %v", cause)
}
