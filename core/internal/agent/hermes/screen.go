package hermes

import (
	"cmp"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// inspect trusts the plugin for turns, and the screen for the input box and dialogs.
func inspect(in agent.Instance, screen *mux.Screen) agent.Status {
	if screen == nil {
		return relay.Reported(in)
	}
	return relay.Reconcile(in, read(*screen))
}

var (
	// The input box is last on the screen, between rules; a narrow one has only the status bar and a rule above it.
	// hermes erases it while printing, and its echo of a prompt (● between rules) must not pass for it.
	inputBox = text.Pattern(`(?m)^─{10,}\n([^─●\s].*\n(?:[^─\n].*\n)*)─{10,}\n\z|` +
		`^ [⚕☤] .*\n─{10,}\n((?:[^─\n].*\n)+)\z`)
	// A skin chooses the prompt's symbol, and a profile puts its name before it.
	idlePrompt = text.Pattern(`^(?:[\w-]+ )?\S+ ?`)
	lineDialog = text.Pattern(`(?i)^(.*?)\s*\[y/n\]:?$`)
	// italics matches the sequence that switches them on, after any that resets or emboldens.
	italics = text.Pattern(`\x1b\[((?:[01];)*)3([;m])`)
)

// dialogs are named by the sign that takes the place of the prompt.
var dialogs = map[rune]string{
	'⚠': "a permission prompt", '?': "a question", '✎': "a question", '🔐': "a password", '🔑': "a secret",
}

func read(screen mux.Screen) agent.Status {
	if question := lineDialog().FindStringSubmatch(screen.Tail(1)); question != nil {
		return agent.Status{State: agent.Blocked, Dialog: question[1]}
	}
	rows := boxRows(screen)
	if rows == "" {
		return agent.Status{State: agent.Unknown}
	}
	switch sign := []rune(rows)[0]; {
	case dialogs[sign] != "":
		return agent.Status{State: agent.Blocked, Dialog: dialogs[sign]}
	case sign == '⚕' || sign == '☤' || sign >= '⠀' && sign <= '⣿': // a turn, or the spinner of a slash command
		return agent.Status{State: agent.Working}
	}
	// An empty box may show an example in italics, which is left out as the dim suggestions of other CLIs are.
	dimmed := mux.Screen{Styled: italics().ReplaceAllString(screen.Styled, "\x1b[${1}2$2")}
	typed := cmp.Or(boxRows(mux.Screen{Styled: dimmed.Solid()}), rows)
	return agent.Status{State: agent.Idle, Input: strings.TrimSpace(idlePrompt().ReplaceAllString(typed, ""))}
}

// boxRows is empty for a screen without the input box.
func boxRows(screen mux.Screen) string {
	if box := inputBox().FindStringSubmatch(screen.Tail(20) + "\n"); box != nil {
		return box[1] + box[2]
	}
	return ""
}
