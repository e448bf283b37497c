package grok

import (
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// The input box is last on the screen, with the status line above it and the hints below.
var inputBox = text.Pattern(`(?m)(^.*\n)? *╭─+.*╮\n((?: *│.*\n)+) *╰─.*╯\n(.*)\z`)

var dialogs = []agent.DialogText{
	{Words: "Do you trust the contents of this directory", Name: "the folder trust dialog"},
	{Words: "No, reject (type to add feedback)", Name: "a permission prompt"},
	{Words: "Type your answer here", Name: "a question"},
	{Words: "ctrl+q quit", Name: "the login screen"},
	{Words: "↑↓ nav", Name: "a list to choose from"},
}

// inspect needs the screen: grok's files do not show all its questions.
func inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	if screen == nil {
		return agent.Status{State: agent.Unknown}
	}
	status := read(*screen)
	// The box is drawn before the session is open.
	if status.State == agent.Idle && !hasSession(in) {
		status.State = agent.Starting
	}
	if status.State == agent.Idle {
		guard := awaitGuard(in)
		status.State, status.Dialog = guard.State, guard.Dialog
	}
	return status
}

func hasSession(in agent.Instance) bool {
	grok, _ := processOf(in)
	for _, session := range activeSessions(in) {
		if session.PID == grok.pid && !session.OpenedAt.Before(grok.since) {
			return true
		}
	}
	return len(listVisits(in)) > 0
}

func read(screen mux.Screen) agent.Status {
	box := inputBox().FindStringSubmatch(screen.Tail(40))
	if box == nil {
		if dialog := agent.NameDialog(screen, dialogs); dialog != "" {
			return agent.Status{State: agent.Blocked, Dialog: dialog}
		}
		return agent.Status{State: agent.Unknown}
	}
	above, hints := strings.TrimSpace(box[1]), box[3]
	status := agent.Status{State: agent.Idle}
	if !strings.Contains(hints, "accept suggestion") || strings.Contains(hints, "Enter:") {
		status.Input = typed(box[2])
	}
	switch {
	case strings.HasSuffix(above, "[stop]") || strings.Contains(hints, "Ctrl+c:cancel"):
		status.State = agent.Working
	case stillRunning().MatchString(above):
		status.State = agent.Working
		status.OnlyCommands = commandsRunning().MatchString(above) && !strings.Contains(hints, ":prompt")
	case strings.Contains(hints, ":prompt"): // the keyboard is in the conversation above the box
		return agent.Status{State: agent.Blocked, Dialog: "the conversation view, which Space leaves"}
	}
	return status
}

var (
	stillRunning    = text.Pattern(`^\S \d+ .* still running`)
	commandsRunning = text.Pattern(`^\S \d+ commands? still running`)
)

func typed(rows string) string {
	var input strings.Builder
	for row := range strings.Lines(rows) {
		input.WriteString(strings.Trim(row, " │\n") + "\n")
	}
	return strings.TrimSpace(strings.TrimPrefix(input.String(), "❯"))
}
