package opencode

import (
	"context"
	"encoding/json"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/registry"
)

// isVersion2 asks the program each time, since a user may upgrade between a stop and a resume. opencode 2 has the
// same command as opencode 1, and opens its conversations.
func isVersion2(ctx context.Context, in agent.Instance) bool {
	version, err := agent.VersionOf(ctx, in.Program(executable))
	return err == nil && !strings.HasPrefix(version, "0.") && !strings.HasPrefix(version, "1.")
}

// version2 speaks ACP through a server of its own, so the user's shared service plays no part.
func version2(env ...string) agent.Kind {
	return acp.CLI{
		Name: "opencode", Executable: executable, Login: "opencode auth login", Args: []string{"acp"}, Env: env,
		Folders: []acp.Folder{
			{Variable: "XDG_DATA_HOME", Fallback: ".local/share", Below: "opencode"},
			{Variable: "XDG_STATE_HOME", Fallback: ".local/state", Below: "opencode"},
			{Variable: "XDG_CONFIG_HOME", Fallback: ".config", Below: "opencode"},
			{Variable: "XDG_CACHE_HOME", Fallback: ".cache", Below: "opencode"},
		},
	}.Kind()
}

func launchVersion2(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	config, err := usersConfig(launch)
	if err != nil {
		return agent.Command{}, err
	}
	grant(config, permissionsOfVersion2(launch))
	encoded, err := json.Marshal(config)
	if err != nil {
		return agent.Command{}, err
	}
	var warnings []string
	if launch.Sandboxed { // by a probe that is enough for opencode 1
		if err := sandbox.ProbeEnclosure(ctx); err != nil {
			launch.Sandboxed, warnings = false, []string{sandbox.Warning(err)}
			if err := sandbox.WriteLimits(launch); err != nil {
				return agent.Command{}, err
			}
		}
	}
	command, err := version2(configVariable+"="+string(encoded)).Launch(ctx, launch)
	command.Warnings = append(warnings, command.Warnings...)
	return command, err
}

// permissionsOfVersion2 make the tools ask, and MAM answers by the agent's level.
func permissionsOfVersion2(launch agent.Launch) object {
	granted := permissions(launch)
	if launch.Settings.Permissions == registry.Full {
		return granted
	}
	granted["edit"], granted["bash"], granted["grep"] = "ask", "ask", "ask"
	granted["read"] = readRules("ask")
	// These tools move the conversation to another folder, and make and remove worktrees.
	granted["opencode_*"] = "deny"
	if !launch.Settings.Network.Open() {
		granted["execute"] = "deny" // the scripts that it runs can fetch
	}
	return granted
}
