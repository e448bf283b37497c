// Package custom is any program that reads prompts from its terminal and ends its jobs with `mam job done`.
package custom

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

// Kind gives no signals and stores nothing. It has no keys, because MAM cannot know what they would do to the program.
func Kind() agent.Kind {
	return agent.Kind{Name: "custom", Silent: true, FollowsMoves: true, Launch: launchCommand}.WithDefaults()
}

// launchCommand runs --command as a shell command line, with the agent arguments after it.
func launchCommand(_ context.Context, launch agent.Launch) (agent.Command, error) {
	id := cmp.Or(launch.ConversationID, uuid.NewString())
	line := launch.Settings.Command
	if len(launch.Settings.Args) > 0 {
		line += " " + text.ShellCommand(launch.Settings.Args...)
	}
	command := agent.Command{
		Argv: []string{"sh", "-c", line}, Env: []string{"MAM_CONVERSATION_ID=" + id}, ConversationID: id,
	}
	if level := launch.Settings.Permissions; level != registry.Full {
		command.Warnings = []string{"MAM cannot enforce " + string(level) + " permissions on a custom agent"}
	}
	return command, nil
}
