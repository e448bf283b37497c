// Package grok is xAI's Grok Build. It takes hooks only from settings files, so its own logs give the signals.
package grok

import (
	"cmp"
	"context"
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Kind is grok.
type Kind struct{}

const (
	homeVariable = "GROK_HOME"
	// trustVariable lifts the check for one process, where --trust would be saved in the user's settings.
	trustVariable = "GROK_FOLDER_TRUST"
)

// Traits are those of the tested version.
func (Kind) Traits() agent.Traits {
	return agent.Traits{
		Name: "grok", Executable: "grok", Vendor: "xAI", ReadsWithoutShell: true, TestedVersion: "1.0.41",
		HomeVariables:    []string{homeVariable},
		NestingVariables: []string{"GROK_SESSION_ID", "GROK_AGENT", trustVariable},
		AnswersByMessage: true,
		EnterDelay:       100 * time.Millisecond,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.CtrlC},
		ClearKeys:        []mux.Key{mux.CtrlU},
	}
}

// Launch tells grok its ID.
func (k Kind) Launch(_ context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation, "--session-id", "-s", "--resume", "-r", "--continue", "-c", "--fork-session"),
		launch.RefuseFlags(agent.HidesTurns, "--single", "-p", "--minimal", "--leader"),
	); err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{ConversationID: cmp.Or(launch.ConversationID, agent.NewUUID())}
	open := "--session-id"
	if launch.Resume {
		open = "--resume"
	}
	command.Argv = []string{launch.Executable(k.Traits()), open, command.ConversationID}
	// The user's settings could choose another screen, or move the work into a process that all groks share.
	for _, flag := range []string{"--fullscreen", "--no-leader"} {
		if launch.GivenFlag(flag) == "" {
			command.Argv = append(command.Argv, flag)
		}
	}
	command.Argv = slices.Concat(command.Argv, permissions(launch), launch.DefaultFlag(launch.Settings.Model, "--model", "-m"), launch.Settings.Args)
	if launch.Settings.Permissions == registry.ReadOnly && len(launch.Settings.Writable) > 0 {
		command.Warnings = []string{"a read-only grok has no tool to edit with, so --writable serves only the commands of --allow"}
	}
	if launch.Settings.Trust {
		command.Env = []string{trustVariable + "=0"}
	}
	return command, launch.MarkLaunch()
}

func home(in agent.Instance) string { return in.HomeFolder(homeVariable, ".grok") }
