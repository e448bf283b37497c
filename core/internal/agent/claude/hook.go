package claude

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// hookEvents lists the hooks that MAM asks for.
var hookEvents = map[string]agent.EventType{
	"SessionStart":      agent.Opened,
	"UserPromptSubmit":  agent.Prompted,
	"PermissionRequest": agent.Asked,
	"Stop":              agent.TurnEnded,
	"StopFailure":       agent.Failed,
}

var failureReasons = map[string]string{
	"rate_limit":             agent.RateLimit,
	"billing_error":          agent.RateLimit,
	"authentication_failed":  agent.Auth,
	"oauth_org_not_allowed":  agent.Auth,
	"cloud_credential_error": agent.Auth,
}

type hookPayload struct {
	Name         string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Turn         string `json:"prompt_id"`
	SubAgent     string `json:"agent_id"`
	Source       string
	Prompt       string
	Error        string
	Message      string           `json:"last_assistant_message"`
	Background   []backgroundTask `json:"background_tasks"`
	Tool         string           `json:"tool_name"`
}

type backgroundTask struct{ Type string }

// isCommand is false for a sub-agent, which may still edit files and will surely end.
func (t backgroundTask) isCommand() bool { return t.Type == "shell" || t.Type == "monitor" }

func parseHook(payload []byte) []agent.Event {
	var hook hookPayload
	if json.Unmarshal(payload, &hook) != nil || !agent.IsUUID(hook.Conversation) {
		return nil
	}
	event := agent.Event{Type: hookEvents[hook.Name], Conversation: hook.Conversation, Turn: hook.Turn}
	switch {
	case event.Type == agent.Asked: // a sub-agent's question holds up the whole pane
		event.Text = "permission to use " + text.Line(hook.Tool, 80)
		if hook.Tool == "AskUserQuestion" {
			event.Text = "a question"
		}
	case event.Type == "" || hook.SubAgent != "" || hook.Source == "compact":
		return nil
	case event.Type == agent.Opened:
		// A fork is a person's copy of a conversation that may be their own.
		event.Began, event.Turn = hook.Source == "startup" || hook.Source == "clear", ""
	case event.Type == agent.Prompted && strings.HasPrefix(hook.Prompt, "<task-notification>"):
		event.Turn = "" // The CLI's own prompt can arrive in mid-turn, and does not end that turn.
	case event.Type == agent.Prompted:
		event.Job = agent.JobOf(hook.Prompt)
	case event.Type == agent.TurnEnded:
		event.Text, event.Background = hook.Message, len(hook.Background) > 0
		event.OnlyCommands = event.Background &&
			!slices.ContainsFunc(hook.Background, func(task backgroundTask) bool { return !task.isCommand() })
	case event.Type == agent.Failed:
		event.Text, event.Reason = hook.Message, failureReason(hook.Error)
	}
	return []agent.Event{event}
}

func failureReason(code string) string { return cmp.Or(failureReasons[code], agent.Other) }
