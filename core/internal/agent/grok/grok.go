// Package grok is xAI's Grok Build. It takes hooks only from settings files, so its own logs give the signals.
package grok

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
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
		Name: "grok", Executable: "grok", Vendor: "xAI", TestedVersion: "1.0.41",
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
	return command, markLaunch(launch.Instance)
}

// permissions are rules, because the terminal interface asks just the same in the modes dontAsk and acceptEdits.
func permissions(launch agent.Launch) []string {
	var rules []string
	for _, command := range launch.AllowedCommands() {
		rules = append(rules, "--allow=Bash("+literal(command)+")", "--allow=Bash("+literal(command)+" *)")
	}
	job := "--allow=Bash(" + literal(text.ShellCommand(launch.Mam, "job")) + " *)"
	switch level := launch.Settings.Permissions; {
	case launch.GivenFlag("--permission-mode", "--always-approve", "--yolo") != "":
		return append(rules, job)
	case level == registry.Full:
		return []string{"--always-approve"}
	case level == registry.ReadOnly && len(rules) == 0:
		rules = []string{"--deny=Edit", "--deny=Bash"}
	case level == registry.ReadOnly: // denying the shell would beat the commands that are allowed
		rules = append(rules, "--deny=Edit")
	default:
		rules = append(rules, job, "--allow=Edit(./**)")
		for _, folder := range append(launch.WritableFolders(), launch.JobsDir) {
			rules = append(rules, "--allow=Edit("+literal(folder)+"/**)")
		}
	}
	return append(rules, "--permission-mode=default")
}

// literal makes text a pattern for itself. A comma would start another rule, and cannot be escaped.
func literal(s string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", ",", "?").Replace(s)
}

func home(in agent.Instance) string { return in.HomeFolder(homeVariable, ".grok") }
