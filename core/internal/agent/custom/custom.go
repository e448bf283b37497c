// Package custom is any program that reads prompts from its terminal and ends its jobs with `mam job done`.
package custom

import (
	"cmp"
	"context"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// Kind gives no signals and stores nothing.
type Kind struct{}

// Traits has no keys: MAM cannot know what they would do to the program.
func (Kind) Traits() agent.Traits { return agent.Traits{Name: "custom", Silent: true} }

// Launch runs --command as a shell command line, with the agent arguments after it.
func (Kind) Launch(_ context.Context, launch agent.Launch) (agent.Command, error) {
	id := cmp.Or(launch.ConversationID, agent.NewUUID())
	line := launch.Settings.Command
	if len(launch.Settings.Args) > 0 {
		line += " " + text.ShellCommand(launch.Settings.Args...)
	}
	command := agent.Command{Argv: []string{"sh", "-c", line}, Env: []string{"MAM_CONVERSATION_ID=" + id}, ConversationID: id}
	if launch.Settings.Permissions != "full" {
		command.Warnings = []string{"MAM cannot enforce " + string(launch.Settings.Permissions) + " permissions on a custom agent"}
	}
	return command, nil
}

// Inspect says idle. Whether the agent has an open job is for the caller to know.
func (Kind) Inspect(agent.Instance, *mux.Screen) agent.Status { return agent.Status{State: agent.Idle} }

// Hook finds nothing.
func (Kind) Hook([]byte) []agent.Event { return nil }

// Now has nothing to point into.
func (Kind) Now(agent.Instance) agent.Cursor { return nil }

// Events finds nothing.
func (Kind) Events(_ agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	return nil, after, nil
}

// Watch has nothing to watch.
func (Kind) Watch(agent.Instance) []string { return nil }

// Tokens are unknown.
func (Kind) Tokens(agent.Instance, agent.Cursor, agent.Cursor) (int64, bool) { return 0, false }

// Visited is the one ID that the program was given.
func (Kind) Visited(in agent.Instance) []agent.Visit {
	if in.ConversationID == "" {
		return nil
	}
	return []agent.Visit{{ID: in.ConversationID, Began: true}}
}

// ValidID accepts what Launch gives out.
func (Kind) ValidID(id string) bool { return agent.IsUUID(id) }

// Stored is true, so that a resumed program gets the same ID.
func (Kind) Stored(context.Context, agent.Instance, string) (bool, error) { return true, nil }

// Use has no paths.
func (Kind) Use(agent.Instance, string) (agent.Use, error) { return agent.Use{}, nil }

// Purge has nothing to remove.
func (Kind) Purge(context.Context, agent.Instance, string) error { return nil }
