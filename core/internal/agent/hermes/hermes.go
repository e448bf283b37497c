// Package hermes is Nous Research's Hermes Agent. A plugin that only this process loads reports its turns, and enforces
// its permissions.
package hermes

import (
	"cmp"
	"context"
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/mux"
)

const (
	executable    = "hermes"
	testedVersion = "0.19.0"
)

// Kind describes hermes.
func Kind() agent.Kind {
	return agent.Kind{
		Name:             "hermes",
		Executable:       executable,
		Vendor:           "Nous Research",
		TakesEffort:      true,
		TestedVersion:    testedVersion,
		HomeVariables:    []string{"HERMES_HOME"},
		NestingVariables: []string{"HERMES_SESSION_ID", "HERMES_INTERACTIVE", "HERMES_YOLO_MODE", pluginsVariable},
		AnswersByMessage: true,
		EnterDelay:       100 * time.Millisecond,
		FollowsMoves:     true,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.CtrlC},
		ClearKeys:        []mux.Key{mux.CtrlU},

		CheckSandbox: sandbox.Check,

		Launch:  launchCommand,
		Inspect: inspect,
		Hook:    relay.Hook,
		Now:     relay.Now,
		Events:  relay.Events,
		Tokens:  relay.Tokens,
		Visited: relay.Visited,
		ValidID: validID,
		Stored:  isStored,
		Use:     useOf,
		Purge:   purge,
	}.WithDefaults()
}

// launchCommand gives no ID: hermes makes its own.
func launchCommand(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation, "--resume", "-r", "--continue", "-c"),
		launch.RefuseFlags(agent.HidesTurns, "--tui", "--safe-mode", "--query", "-q"),
	); err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{Argv: []string{launch.Executable(executable), "chat", "--cli"}}
	if launch.Resume {
		command.ConversationID = launch.ConversationID
		command.Argv = append(command.Argv, "--resume", launch.ConversationID, "--no-restore-cwd")
	}
	settings, err := permit(ctx, &command, launch)
	if err != nil {
		return agent.Command{}, err
	}
	if err := launch.Instruct(); err != nil {
		return agent.Command{}, err
	}
	settings["effort"], settings["instructions"] = launch.Settings.Effort, launch.Instructions
	command.Argv = slices.Concat(command.Argv,
		launch.DefaultFlag(launch.Settings.Model, "--model", "-m"), launch.Settings.Args)
	plugins, err := installPlugin(ctx, launch, settings)
	command.Env = append(command.Env, pluginsVariable+"="+plugins)
	return command, err
}
