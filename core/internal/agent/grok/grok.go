// Package grok is xAI's Grok Build. Its own logs give the signals, and a hook enforces its permissions.
package grok

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/mux"
)

const (
	executable   = "grok"
	homeVariable = "GROK_HOME"
	// trustVariable lifts the check for one process, where --trust would be saved in the user's settings.
	trustVariable = "GROK_FOLDER_TRUST"
)

// Kind describes grok.
func Kind() agent.Kind {
	return agent.Kind{
		Name:             "grok",
		Executable:       executable,
		Vendor:           "xAI",
		TakesEffort:      true,
		TestedVersion:    "1.0.41",
		HomeVariables:    []string{homeVariable},
		NestingVariables: []string{"GROK_SESSION_ID", "GROK_AGENT", "GROK_SHELL", trustVariable},
		AnswersByMessage: true,
		EnterDelay:       100 * time.Millisecond,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.CtrlC},
		ClearKeys:        []mux.Key{mux.CtrlU},

		SetsOwnPermissions: setsOwnPermissions,
		CheckSandbox:       sandbox.Check,

		Launch:  launchCommand,
		Inspect: inspect,
		Hook:    parseHook,
		Now:     cursorNow,
		Events:  readEvents,
		Watch:   watchedPaths,
		Tokens:  countTokens,
		Visited: listVisits,
		Stored:  isStored,
		Use:     useOf,
		Purge:   purge,
	}.WithDefaults()
}

// launchCommand tells grok its ID.
func launchCommand(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation,
			"--session-id", "-s", "--resume", "-r", "--continue", "-c", "--fork-session"),
		launch.RefuseFlags(agent.HidesTurns, "--single", "-p", "--minimal", "--leader"),
	); err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{ConversationID: cmp.Or(launch.ConversationID, uuid.NewString())}
	open := "--session-id"
	if launch.Resume {
		open = "--resume"
	}
	command.Argv = []string{launch.Executable(executable), open, command.ConversationID}
	// The user's settings could choose another screen, or move the work into a process that all groks share.
	for _, flag := range []string{"--fullscreen", "--no-leader"} {
		if launch.GivenFlag(flag) == "" {
			command.Argv = append(command.Argv, flag)
		}
	}
	if err := permit(ctx, &command, launch); err != nil {
		return agent.Command{}, err
	}
	// The flag may be given only once, and permit may have needed it.
	if agent.FlagValue(command.Argv, "--rules") == "" &&
		launch.MayInstructBy("--rules", "--append-system-prompt", "--system-prompt-override", "--system-prompt") {
		if err := launch.Instruct(); err != nil {
			return agent.Command{}, err
		}
		command.Argv = append(command.Argv, "--rules="+launch.Instructions)
	}
	command.Argv = slices.Concat(command.Argv,
		launch.DefaultFlag(launch.Settings.Model, "--model", "-m"),
		launch.DefaultFlag(launch.Settings.Effort, "--reasoning-effort", "--effort"),
		launch.Settings.Args)
	if launch.Settings.Trust {
		command.Env = append(command.Env, trustVariable+"=0")
	}
	return command, launch.MarkLaunch()
}

func home(in agent.Instance) string { return in.HomeFolder(homeVariable, ".grok") }
