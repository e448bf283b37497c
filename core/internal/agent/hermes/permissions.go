package hermes

import (
	"context"
	"maps"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/registry"
)

// toolsets leaves out the tools that ask a person, or that act outside the shell, such as execute_code and the browser.
const toolsets = "terminal,file,todo,skills,delegation"

var guardedTools = map[string]sandbox.Tool{
	"terminal":      {Runs: "command"},
	"read_file":     {Reads: "path"},
	"search_files":  {Searches: "path"},
	"write_file":    {Writes: "path"},
	"patch":         {Writes: "path", Patches: "patch"},
	"delegate_task": {Forbidden: []string{"acp_command"}},
	"web_search":    {Online: true},
	"web_extract":   {Online: true},
	"process":       {},
	"todo":          {},
	"skills_list":   {},
	"skill_view":    {},
}

// permit adds the flags for the level of permissions to the command, and returns the plugin's settings for it.
// hermes always gets --yolo, because it could only ask. The sandbox and the guard refuse instead.
func permit(ctx context.Context, command *agent.Command, launch agent.Launch) (map[string]any, error) {
	settings := map[string]any{}
	command.Argv = append(command.Argv, "--yolo")
	if launch.Settings.Permissions == registry.Full {
		return settings, nil
	}
	offered := toolsets
	if launch.Settings.Network.Open() {
		offered += ",web"
	}
	command.Argv = append(command.Argv, launch.DefaultFlag(offered, "--toolsets", "-t")...)
	// Otherwise later versions keep temporary files in their own home, which the shell cannot write to.
	if launch.Getenv("TMPDIR") == "" {
		command.Env = append(command.Env, "TMPDIR=/tmp")
	}
	policy, err := sandbox.For(ctx, launch)
	if err != nil {
		return nil, err
	}
	tools := maps.Clone(guardedTools)
	if launch.Sandboxed {
		if settings["shell"], err = policy.WriteShell(launch.Instance); err != nil {
			return nil, err
		}
	} else {
		// hermes would read later relative paths from that folder, and the guard would not.
		tools["terminal"] = sandbox.Tool{Runs: "command", Forbidden: []string{"workdir"}}
	}
	// Tools that the user has asked for by name are the user's to answer for.
	if launch.GivenFlag("--toolsets", "-t") != "" {
		settings["only_guard"] = tools
	}
	settings["guard"], err = policy.WriteGuard(launch, tools)
	return settings, err
}
