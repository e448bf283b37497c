package opencode

import (
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp/host"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// inspect trusts the plugin for turns, and the screen for the input box and dialogs.
func inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	if host.Drives(in.StateDir) {
		return version2().Inspect(in, screen)
	}
	if screen == nil {
		return relay.Reported(in)
	}
	return relay.Reconcile(in, read(*screen))
}

// A dialog floats above the input box, under a bold title with "esc" at its right.
var dialogTitle = text.Pattern(`\x1b\[(?:0;)?1[;m](?:[0-9;]*m)?(?:\x1b\[[0-9;]*m)*([^\x1b\n]+)` +
	`(?:\x1b\[[0-9;]*m| ){3,}\x1b\[[0-9;]*mesc\b`)

func read(screen mux.Screen) agent.Status {
	if title := dialogTitle().FindStringSubmatch(screen.Styled); title != nil {
		return agent.Status{State: agent.Blocked, Dialog: strings.TrimSpace(title[1])}
	}
	lines := strings.Split(screen.Text(), "\n")
	bottom := len(lines) - 1
	for bottom >= 0 && !strings.HasPrefix(strings.TrimSpace(lines[bottom]), "╹") {
		bottom--
	}
	switch tail := screen.Tail(4); {
	case bottom >= 0:
	case strings.Contains(tail, "Allow once"):
		return agent.Status{State: agent.Blocked, Dialog: "a permission prompt"}
	case strings.Contains(tail, "esc dismiss"):
		return agent.Status{State: agent.Blocked, Dialog: "a question"}
	default:
		return agent.Status{State: agent.Unknown}
	}
	status := agent.Status{State: agent.Idle, Input: input(lines[:bottom], lines[bottom])}
	footer := strings.Join(lines[bottom:], "\n")
	if strings.Contains(footer, "esc interrupt") || strings.Contains(footer, "again to interrupt") {
		status.State = agent.Working
	}
	return status
}

// input reads the box upwards from its bottom edge, whose width keeps the side bar out.
func input(above []string, edge string) string {
	width := len([]rune(edge[:strings.LastIndexAny(edge, "╹▀")])) + 1
	var rows []string
	for _, line := range slices.Backward(above) {
		runes := []rune(line)
		row, inBox := strings.CutPrefix(strings.TrimSpace(string(runes[:min(width, len(runes))])), "┃")
		if !inBox {
			break
		}
		rows = slices.Insert(rows, 0, strings.TrimSpace(row))
	}
	// The last row names the agent and the model.
	typed := strings.TrimSpace(strings.Join(rows[:max(0, len(rows)-1)], "\n"))
	if strings.HasPrefix(typed, "Ask anything…") {
		return ""
	}
	return typed
}
