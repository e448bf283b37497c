package main

import (
	"fmt"
	"strings"

	"golang.org/x/term"
)

func dim(text string) string { return "\x1b[2m" + text + "\x1b[0m" }

// draw paints the whole screen, laid out like Claude Code's.
func (a *agent) draw() {
	width, _, _ := term.GetSize(1)
	rule := strings.Repeat("─", max(width, 1))
	lines := append([]string{"scripted agent " + a.files.Session}, a.history[max(0, len(a.history)-8):]...)
	title, box, footer := "✳", a.input, "? for shortcuts"
	if box == "" {
		box = dim(a.script.Suggestion)
	}
	if a.turn != nil && a.dialog == nil {
		title, footer = "◐", "esc to interrupt"
	}
	switch {
	case a.dialog == nil:
		lines = append(lines, "", rule, "❯\u00a0"+box, rule, "  "+footer)
	case a.dialog.permission:
		lines = append(lines, rule, " Bash command", "   "+a.dialog.text, " Do you want to proceed?", " ❯ 1. Yes",
			"   2. No", " Esc to cancel")
	default:
		lines = append(lines, rule, " "+a.dialog.text, " ❯ 1. No, exit", "   2. Yes",
			" Enter to confirm · Esc to cancel")
	}
	// Each line erases its own remainder, so that a reader never finds the screen blank.
	screen := strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\x1b[K\r\n")
	screen = strings.ReplaceAll(screen, rule+"\x1b[K", rule)
	fmt.Printf("\x1b]0;%s scripted agent\x07\x1b[H%s\x1b[J", title, screen)
}
