// Package opencode is the opencode CLI. A plugin that only this process loads reports its turns.
package opencode

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

//go:embed plugin.js
var plugin string

// Kind is opencode.
type Kind struct{ relay.Signals }

// Traits are those of the tested version.
func (Kind) Traits() agent.Traits {
	return agent.Traits{
		Name: "opencode", Executable: "opencode", Vendor: "opencode", TestedVersion: "1.19.5",
		HomeVariables:    []string{"XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "OPENCODE_DB"},
		NestingVariables: []string{"OPENCODE", "OPENCODE_PID"},
		AnswersByMessage: true,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.Escape, mux.Escape},
		ClearKeys:        []mux.Key{mux.CtrlU},
	}
}

// Launch gives no ID: opencode makes one at the first prompt.
func (k Kind) Launch(_ context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation, "--session", "-s", "--continue", "-c", "--fork"),
		launch.RefuseFlags(agent.HidesTurns, "--pure", "--mini"),
	); err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{Argv: []string{launch.Executable(k.Traits())}}
	if launch.Resume {
		command.ConversationID = launch.ConversationID
		command.Argv = append(command.Argv, "--session", launch.ConversationID)
	}
	command.Argv = slices.Concat(command.Argv, launch.DefaultFlag(launch.Settings.Model, "--model", "-m"), launch.Settings.Args)
	if launch.Settings.Permissions == registry.Full && launch.GivenFlag("--auto") == "" {
		command.Argv = append(command.Argv, "--auto")
	}
	if launch.Settings.Permissions == registry.ReadOnly && len(launch.Settings.Writable) > 0 {
		command.Warnings = []string{"a read-only opencode has no tool to edit with, so --writable serves only the commands of --allow"}
	}

	path := filepath.Join(launch.StateDir, "plugin", "mam.js")
	config, err := configure(launch, path)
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

const (
	configVariable  = "OPENCODE_CONFIG_CONTENT"
	retriesVariable = "npm_config_fetch_retries"
)
