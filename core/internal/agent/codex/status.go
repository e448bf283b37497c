package codex

import (
	"cmp"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
)

var dialogs = []agent.DialogText{
	{Words: "Trust this folder?", Name: "trust this folder"},
	{Words: "Choose how you want to use Codex", Name: "login"},
	{Words: "Hooks need review", Name: "review hooks"},
	{Words: "This conversation is open in another app", Name: "the conversation is open in another app"},
	{Words: "Would you like to run the following command?", Name: "permission prompt"},
	{Words: "Update now", Name: "update"},
	{Words: "esc back", Name: "a dialog"},
	{Words: "esc exit", Name: "a dialog"},
	{Words: "esc to cancel", Name: "a dialog"},
	{Words: "Press enter to", Name: "a dialog"},
}

// inspect without a screen calls a turn that has gone quiet Unknown, because a question or an approval prompt shows
// only on the screen.
func inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	state, running := agent.Idle, look(in)
	if len(running.threads) == 0 {
		state = agent.Starting
	} else if running.isInTurn() {
		state = agent.Working
	}
	status := agent.Status{State: state}
	if screen != nil {
		status = readScreen(*screen, state)
	} else if state == agent.Working && running.isQuiet() {
		status.State = agent.Unknown
	}
	if status.State == agent.Idle && screen != nil && running.isReadingFiles() {
		status.State = agent.Working
	}
	if status.State == agent.Idle && running.hasCommands() {
		status.State, status.OnlyCommands = agent.Working, true
	}
	return status
}

// readScreen corrects the state that the CLI's files give.
func readScreen(screen mux.Screen, state agent.State) agent.Status {
	input, boxed := agent.RuledBox(screen, "›")
	title, _, titled := strings.Cut(screen.Title, " | ")
	dialog := agent.NameDialog(screen, dialogs)
	if strings.Contains(title, "Action Required") || !boxed && dialog != "" {
		return agent.Status{State: agent.Blocked, Dialog: cmp.Or(dialog, "a question")}
	}
	switch {
	case state != agent.Idle:
	case !titled || strings.HasSuffix(title, "Starting"): // the box is drawn before the CLI reads from it
		state = agent.Starting
	case title != "Ready":
		state = agent.Working
	case !boxed:
		state = agent.Unknown
	}
	return agent.Status{State: state, Input: input}
}
