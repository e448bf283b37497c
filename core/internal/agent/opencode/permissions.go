package opencode

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/registry"
)

//go:embed guard.js
var guardPlugin string

// permissions leave no tool that asks. Which files the tools may touch is the guard's business.
func permissions(launch agent.Launch) object {
	granted := object{"question": "deny", "plan_enter": "deny", "plan_exit": "deny"}
	if launch.Settings.Permissions == registry.Full { // whose --auto grants whatever asks
		return granted
	}
	// To deny a repeated call would fail the whole turn.
	granted["doom_loop"], granted["external_directory"] = "allow", "allow"
	granted["read"] = readRules("allow")
	granted["edit"], granted["bash"] = "allow", rules{{"*", "allow"}}
	if launch.Settings.Permissions == registry.ReadOnly {
		granted["edit"] = "deny"
	}
	if !launch.Sandboxed {
		granted["bash"] = listedCommands(launch)
	}
	if !launch.Settings.Network.Open() {
		granted["webfetch"], granted["websearch"] = "deny", "deny"
	}
	return granted
}

// readRules deny the files that opencode would otherwise ask about, and give the action for all others.
func readRules(action string) rules {
	return rules{{"*", action}, {"*.env", "deny"}, {"*.env.*", "deny"}, {"*.env.example", action}}
}

// listedCommands allows only the listed commands, each with any further arguments.
func listedCommands(launch agent.Launch) rules {
	allowed := rules{{"*", "deny"}}
	for _, command := range sandbox.ListedCommands(launch) {
		allowed = append(allowed, rule{command + " *", "allow"})
	}
	return allowed
}

// confine gives opencode the sandbox's shell where there is one, and writes the plugin that guards its file tools.
func confine(ctx context.Context, launch agent.Launch, config object) (guard string, err error) {
	policy, err := sandbox.For(ctx, launch)
	if err == nil && launch.Sandboxed {
		config["shell"], err = policy.WriteShell(launch.Instance)
	}
	if err != nil {
		return "", err
	}
	dir := filepath.Join(launch.StateDir, "plugin")
	guard = filepath.Join(dir, "guard.js")
	return guard, errors.Join(
		os.MkdirAll(dir, 0o700),
		statefile.Write(guard, []byte(guardPlugin)),
		statefile.WriteJSON(filepath.Join(dir, "guard.json"), object{
			"sandboxed": launch.Sandboxed,
			"allowed":   append(launch.AllowedCommands(), launch.Settings.Allow...),
			"paths": object{
				"writable": policy.Paths(sandbox.Writable),
				"readOnly": policy.Paths(sandbox.ReadOnly),
				"secret":   policy.Paths(sandbox.Secret),
			},
		}),
	)
}

type rule struct{ pattern, action string }

// rules keep their order in JSON, because the last one that matches wins.
type rules []rule

func (r rules) MarshalJSON() ([]byte, error) {
	fields := make([]string, len(r))
	for i, rule := range r {
		pattern, _ := json.Marshal(rule.pattern)
		fields[i] = fmt.Sprintf("%s:%q", pattern, rule.action)
	}
	return []byte("{" + strings.Join(fields, ",") + "}"), nil
}
