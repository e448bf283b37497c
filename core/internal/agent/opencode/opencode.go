// Package opencode is the opencode CLI. In opencode 1, a plugin that only this process loads reports the turns.
// opencode 2 is driven through the Agent Client Protocol, whose host writes the same signals and takes the same keys.
package opencode

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp/host"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

//go:embed plugin.js
var plugin string

const (
	executable    = "opencode"
	testedVersion = "1.19.5"

	configVariable  = "OPENCODE_CONFIG_CONTENT"
	retriesVariable = "npm_config_fetch_retries"
)

// Kind describes opencode.
func Kind() agent.Kind {
	return agent.Kind{
		Name:          "opencode",
		Executable:    executable,
		Vendor:        "opencode",
		TestedVersion: testedVersion,
		AlsoTested:    "2.2.5",
		HomeVariables: []string{
			"XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "OPENCODE_DB",
		},
		NestingVariables: []string{"OPENCODE", "OPENCODE_PID"},
		AnswersByMessage: true,
		TakesEffort:      true,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.Escape, mux.Escape},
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

func launchCommand(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation, "--session", "-s", "--continue", "-c", "--fork"),
		launch.RefuseFlags(agent.HidesTurns, "--pure", "--mini"),
	); err != nil {
		return agent.Command{}, err
	}
	if isVersion2(ctx, launch.Instance) {
		return launchVersion2(ctx, launch)
	}
	if err := host.Forget(launch.StateDir); err != nil {
		return agent.Command{}, err
	}
	return launchVersion1(ctx, launch)
}

// launchVersion1 gives no ID: opencode makes one at the first prompt.
func launchVersion1(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	command := agent.Command{Argv: []string{launch.Executable(executable)}, PromptFlag: "--prompt"}
	if launch.Resume {
		command.ConversationID = launch.ConversationID
		command.Argv = append(command.Argv, "--session", launch.ConversationID)
	}
	model := launch.DefaultFlag(launch.Settings.Model, "--model", "-m")
	command.Argv = slices.Concat(command.Argv, model, launch.Settings.Args)
	if launch.Settings.Permissions == registry.Full && launch.GivenFlag("--auto") == "" {
		command.Argv = append(command.Argv, "--auto")
	}

	path := filepath.Join(launch.StateDir, "plugin", "mam.js")
	config, err := configure(ctx, launch, path)
	if err != nil {
		return agent.Command{}, err
	}
	// With a plugin, opencode starts by installing an npm package, and would retry for over a minute when offline.
	command.Env = []string{
		configVariable + "=" + config, "MAM_USER_" + configVariable + "=" + launch.Getenv(configVariable),
		retriesVariable + "=0", "MAM_USER_" + retriesVariable + "=" + launch.Getenv(retriesVariable),
	}
	return command, relay.Install(launch, path, plugin, map[string]any{
		"session": command.ConversationID, "restore": []string{configVariable, retriesVariable},
	})
}
