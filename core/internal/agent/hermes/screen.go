package hermes

import (
	"regexp"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/mux"
)

// Inspect trusts the plugin for turns, and the screen for the input box and dialogs.
func (Kind) Inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	if screen == nil {
		return relay.Reported(in)
	}
	return relay.Reconcile(in, read(*screen))
}

var (
	// The input box is last on the screen, between rules; a narrow one has only the status bar and a rule above it.
	// hermes erases it while printing, and its echo of a prompt (● between rules) must not pass for it.
	inputBox = regexp.MustCompile(`(?m)^─{10,}\n([^─●\s].*\n(?:[^─\n].*\n)*)─{10,}\n\z|^ ⚕ .*\n─{10,}\n((?:[^─\n].*\n)+)\z`)
	// A skin chooses the prompt's symbol, and a profile puts its name before it.
	idlePrompt = regexp.MustCompile(`^(?:[\w-]+ )?\S+ ?`)
	lineDialog = regexp.MustCompile(`(?i)^(.*?)\s*\[y/n\]:?$`)
)

// dialogs are named by the sign that takes the place of the prompt.
var dialogs = map[rune]string{'⚠': "a permission prompt", '?': "a question", '✎': "a question", '🔐': "a password", '🔑': "a secret"}

func read(screen mux.Screen) agent.Status {
	if question := lineDialog.FindStringSubmatch(screen.Tail(1)); question != nil {
		return agent.Status{State: agent.Blocked, Dialog: question[1]}
	}
	box := inputBox.FindStringSubmatch(screen.Tail(20) + "\n")
	if box == nil {
		return agent.Status{State: agent.Unknown}
	}
	rows := box[1] + box[2]
	switch sign := []rune(rows)[0]; {
	case dialogs[sign] != "":
		return agent.Status{State: agent.Blocked, Dialog: dialogs[sign]}
	case sign == '⚕' || sign >= '⠀' && sign <= '⣿': // a turn, or the spinner of a slash command
		return agent.Status{State: agent.Working}
	}
	return agent.Status{State: agent.Idle, Input: strings.TrimSpace(idlePrompt.ReplaceAllString(rows, ""))}
}
