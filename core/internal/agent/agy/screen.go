package agy

import (
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
)

var dialogs = []agent.DialogText{
	{Words: "Yes, I trust this folder", Name: "the folder trust dialog"},
	{Words: "Select login method", Name: "the login screen"},
	{Words: "Terms of Service & Data Use", Name: "the terms of service"},
	{Words: "Run this command?", Name: "a permission prompt"},
	{Words: "Do you want to proceed", Name: "a permission prompt"},
	{Words: "How's the CLI experience", Name: "a survey"},
	{Words: "↑/↓ Navigate", Name: "a list to choose from"},
}

// inspect needs the screen: agy's files do not show its dialogs.
func inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	if screen == nil {
		return agent.Status{State: agent.Unknown}
	}
	input, boxed := agent.RuledBox(*screen, ">")
	// In some modes an empty box holds a hint, which is grey and not dim.
	if strings.HasSuffix(strings.Join(strings.Fields(input), " "), "(shift+tab to cycle)") {
		input = ""
	}
	working := strings.Contains(screen.Tail(2), "esc to cancel") // a permission prompt says so too
	switch dialog := agent.NameDialog(*screen, dialogs); {
	case !boxed && dialog != "":
		return agent.Status{State: agent.Blocked, Dialog: dialog}
	case working:
		return agent.Status{State: agent.Working, Input: input}
	case boxed && (input != "" || strings.Contains(screen.Tail(2), "? for shortcuts")):
		return agent.Status{State: agent.Idle, Input: input}
	case boxed && !strings.HasPrefix(screen.Tail(1), "─"):
		// The user's own status line has replaced the hints, so only the files tell whether a turn is under way.
		if isInTurn(in) {
			return agent.Status{State: agent.Working}
		}
		return agent.Status{State: agent.Idle}
	}
	return agent.Status{State: agent.Unknown}
}
