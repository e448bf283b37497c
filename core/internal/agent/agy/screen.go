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

// Inspect needs the screen: agy's files do not show its dialogs.
func (Kind) Inspect(_ agent.Instance, screen *mux.Screen) agent.Status {
	if screen == nil {
		return agent.Status{State: agent.Unknown}
	}
	input, boxed := agent.RuledBox(*screen, ">")
	working := strings.Contains(screen.Tail(2), "esc to cancel") // a permission prompt says so too
	switch dialog := agent.NameDialog(*screen, dialogs); {
	case !boxed && dialog != "":
		return agent.Status{State: agent.Blocked, Dialog: dialog}
	case working:
		return agent.Status{State: agent.Working, Input: input}
	case boxed && (input != "" || strings.Contains(screen.Tail(2), "? for shortcuts")):
		return agent.Status{State: agent.Idle, Input: input}
	}
	return agent.Status{State: agent.Unknown}
}
