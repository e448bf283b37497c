package opencode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
)

type object = map[string]any

// configure adds MAM's settings to those that the user passes in the same variable.
func configure(launch agent.Launch, pluginPath string) (string, error) {
	var theirs map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(launch.Getenv(configVariable), "{}")), &theirs); err != nil {
		return "", fmt.Errorf("%s is not a plain JSON object, so MAM cannot add to it: %w; mend or unset it", configVariable, err)
	}
	config := object{}
	for key, value := range theirs {
		config[key] = value
	}
	var plugins []any
	_ = json.Unmarshal(theirs["plugin"], &plugins) // absent, as a rule
	config["plugin"] = append(plugins, (&url.URL{Scheme: "file", Path: pluginPath}).String())
	// A long job line would otherwise show as "[Pasted ~1 lines]", and could not be told from a person's text.
	section(config, "experimental")["disable_paste_summary"] = true

	for tool, rule := range permissions(launch) {
		section(config, "permission")[tool] = rule
		if launch.Settings.Permissions == registry.ReadOnly { // an agent's own rules win over the general ones
			section(section(section(config, "agent"), "build"), "permission")[tool] = rule
		}
	}
	encoded, err := json.Marshal(config)
	return string(encoded), err
}

// section opens one level of the configuration for change. What lies below keeps its order.
func section(parent object, key string) object {
	if opened, ok := parent[key].(object); ok {
		return opened
	}
	var fields map[string]json.RawMessage
	if raw, ok := parent[key].(json.RawMessage); ok {
		_ = json.Unmarshal(raw, &fields) // anything but an object is replaced
	}
	opened := object{}
	for name, value := range fields {
		opened[name] = value
	}
	parent[key] = opened
	return opened
}

// lookingCommands change nothing, and opencode has no list of its own.
var lookingCommands = []string{"ls", "pwd", "cat", "head", "tail", "wc", "grep", "git status", "git diff", "git log", "git show"}

func permissions(launch agent.Launch) object {
	var outside rules
	for _, dir := range append([]string{launch.JobsDir}, launch.WritableFolders()...) {
		outside = append(outside, rule{dir + "/*", "allow"})
	}
	allowed := allow(launch.AllowedCommands()...)
	switch launch.Settings.Permissions {
	case registry.Full:
		return object{"external_directory": outside}
	case registry.ReadOnly:
		return object{"external_directory": outside, "edit": "deny", "bash": append(rules{{"*", "deny"}}, allowed...)}
	}
	return object{"external_directory": outside, "edit": "allow", "bash": slices.Concat(
		rules{{"*", "ask"}}, allow(lookingCommands...), rules{{"*>*", "ask"}},
		allow(text.ShellCommand(launch.Mam, "job")), allowed,
	)}
}

// allow covers each command with any arguments, or none.
func allow(commands ...string) (allowed rules) {
	for _, command := range commands {
		allowed = append(allowed, rule{command + " *", "allow"})
	}
	return allowed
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
