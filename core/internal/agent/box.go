package agent

import (
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

// A CLI that draws its own cursor puts it, in reverse video, on the first letter of a dim suggestion.
var cursorOnSuggestion = text.Pattern(`\x1b\[(?:0;)?7m(?:\x1b\[[0-9;]*m)*[^\x1b\n]` +
	`((?:\x1b\[[0-9;]*m)*\x1b\[(?:0;)?2m)`)

// RuledBox reads an input box that lies between the screen's last two rules and starts with prompt.
// A box in shell mode starts with "!" instead, which is returned as input: a line pasted there would be run.
func RuledBox(screen mux.Screen, prompt string) (input string, found bool) {
	lines := strings.Split(screen.Text(), "\n")
	var rules []int
	for i, line := range lines {
		if strings.HasPrefix(line, "─") && strings.HasSuffix(strings.TrimRight(line, " \r"), "─") {
			rules = append(rules, i)
		}
	}
	if len(rules) < 2 {
		return "", false
	}
	first, end := rules[len(rules)-2]+1, rules[len(rules)-1]
	if !strings.HasPrefix(lines[first], prompt) && !strings.HasPrefix(lines[first], "!") {
		return "", false
	}
	solid := strings.Split(mux.Screen{Styled: cursorOnSuggestion().ReplaceAllString(screen.Styled, "$1")}.Solid(), "\n")
	box := strings.Join(solid[min(first, len(solid)):min(end, len(solid))], "\n")
	return strings.TrimSpace(strings.TrimPrefix(box, prompt)), true
}

// DialogText tells a dialog by words that it shows.
type DialogText struct{ Words, Name string }

// IsLogin tells by a dialog's name that the CLI has no login.
func IsLogin(dialog string) bool {
	return strings.HasPrefix(strings.TrimPrefix(dialog, "the "), "login")
}

// NameDialog is the name of the first dialog whose words are on the screen, however they wrap, or else empty.
// It is for a screen with no input box: above one, the same words could be part of the conversation.
func NameDialog(screen mux.Screen, dialogs []DialogText) string {
	shown := strings.ToLower(strings.Join(strings.Fields(screen.Text()), " "))
	at := slices.IndexFunc(dialogs, func(d DialogText) bool {
		return strings.Contains(shown, strings.ToLower(d.Words))
	})
	if at < 0 {
		return ""
	}
	return dialogs[at].Name
}
