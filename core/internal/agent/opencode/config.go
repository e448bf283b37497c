package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/registry"
)

type object = map[string]any

// usersConfig is the settings that the user passes in the variable to which MAM adds its own.
func usersConfig(launch agent.Launch) (object, error) {
	var theirs map[string]json.RawMessage
	if err := json.Unmarshal([]byte(cmp.Or(launch.Getenv(configVariable), "{}")), &theirs); err != nil {
		const message = "%s is not a plain JSON object, so MAM cannot add to it: %w; mend or unset it"
		return nil, fmt.Errorf(message, configVariable, err)
	}
	config := object{}
	for key, value := range theirs {
		config[key] = value
	}
	return config, nil
}

// grant sets each rule twice. The first holds for sub-agents. The second wins over the rules that the user gave the
// main agent.
func grant(config, granted object) {
	build := section(section(config, "agent"), "build")
	for tool, rule := range granted {
		section(config, "permission")[tool], section(build, "permission")[tool] = rule, rule
	}
}

// configure returns the settings of opencode 1.
func configure(ctx context.Context, launch agent.Launch, pluginPath string) (string, error) {
	config, err := usersConfig(launch)
	if err != nil {
		return "", err
	}
	plugins := append(list(config, "plugin"), fileURL(pluginPath))
	// opencode joins this list to those in the user's files.
	config["instructions"] = append(list(config, "instructions"), launch.InstructionsFile())
	if err := launch.Instruct(); err != nil {
		return "", err
	}
	// A long job line would otherwise show as "[Pasted ~1 lines]", and could not be told from a person's text.
	section(config, "experimental")["disable_paste_summary"] = true

	if launch.Settings.Effort != "" {
		section(section(config, "agent"), "build")["reasoningEffort"] = launch.Settings.Effort
	}
	grant(config, permissions(launch))
	if launch.Settings.Permissions != registry.Full {
		guard, err := confine(ctx, launch, config)
		if err != nil {
			return "", err
		}
		plugins = append(plugins, fileURL(guard))
	}
	config["plugin"] = plugins
	encoded, err := json.Marshal(config)
	return string(encoded), err
}

// list is the user's value of a setting that MAM adds to.
func list(config object, key string) (values []any) {
	if theirs, given := config[key].(json.RawMessage); given {
		_ = json.Unmarshal(theirs, &values) // anything but a list is replaced
	}
	return values
}

func fileURL(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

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
