package claude

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

type object = map[string]any

func settingsFile(in agent.Instance) string {
	return filepath.Join(in.StateDir, "claude-settings.json")
}

// writeSettings writes the file for --settings. Claude Code reads only the last such flag, so one among the
// user's agent args is merged in; the remaining args are returned.
func writeSettings(launch agent.Launch, granted permissions) (args []string, err error) {
	hook := object{"type": "command", "command": text.ShellCommand(launch.HookCommand...)}
	hooks := object{}
	for name := range hookEvents {
		hooks[name] = []any{object{"hooks": []any{hook}}}
	}
	ours := object{
		"hooks": hooks,
		"permissions": object{
			"allow": list(granted.allow), "deny": list(granted.deny), "additionalDirectories": list(granted.folders),
			// The flag decides the mode. Without this, a user who has a default mode is offered another in a dialog.
			"defaultMode": "dontAsk",
		},
		// One press of the left arrow would hand the conversation to a daemon and leave a launcher in the pane.
		"disableAgentView":                  true,
		"skipDangerousModePermissionPrompt": granted.mode == "bypassPermissions",
	}
	if granted.sandbox != nil {
		ours["sandbox"], ours["env"] = granted.sandbox, granted.env
	}
	var settings any = ours
	for given := launch.Settings.Args; len(given) > 0; given = given[1:] {
		name, value, joined := strings.Cut(given[0], "=")
		if name != "--settings" || !joined && len(given) == 1 {
			args = append(args, given[0])
			continue
		}
		if !joined {
			given = given[1:]
			value = given[0]
		}
		theirs, err := readSettings(launch.Instance, value)
		if err != nil {
			const message = "cannot read claude's --settings: %w; give it a JSON object, or a file that holds one"
			return nil, fault.Usage.Errorf(message, err)
		}
		settings = merge(settings, theirs)
	}
	return args, statefile.WriteJSON(settingsFile(launch.Instance), settings)
}

func readSettings(in agent.Instance, fileOrJSON string) (settings object, err error) {
	if !strings.HasPrefix(strings.TrimSpace(fileOrJSON), "{") {
		if fileOrJSON, err = text.ReadFile(in.Abs(fileOrJSON), text.MiB); err != nil {
			return nil, err
		}
	}
	err = json.Unmarshal([]byte(fileOrJSON), &settings)
	return settings, err
}

// merge joins objects and lists, as Claude Code does between its settings files. Of two plain values, theirs wins.
func merge(ours, theirs any) any {
	switch theirs := theirs.(type) {
	case object:
		if ours, both := ours.(object); both {
			for key, value := range theirs {
				ours[key] = merge(ours[key], value)
			}
			return ours
		}
	case []any:
		if ours, both := ours.([]any); both {
			return append(ours, theirs...)
		}
	}
	return theirs
}

func list(values []string) []any {
	all := []any{}
	for _, value := range values {
		all = append(all, value)
	}
	return all
}
