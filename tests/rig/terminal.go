package rig

import (
	"fmt"
	"strings"
)

// Terminal is a person's window with a shell in the repository: a tmux server apart from the agents'.
type Terminal struct {
	world *World
	name  string
}

// Terminal opens a window. Its prompt is "$ ", and `mam` is on its PATH.
func (w *World) Terminal(name string, width, height int) Terminal {
	w.T.Helper()
	w.AddTools("tmux")
	w.Link("mam", w.Programs.Mam)
	t := Terminal{w, "window-" + name}
	t.Tmux("new-session", "-d", "-x", fmt.Sprint(width), "-y", fmt.Sprint(height), "env", "-u", "TMUX", "-u",
		"TMUX_PANE", "PS1=$ ", "bash", "--norc")
	t.Shows("$")
	return t
}

// Tmux runs a command on the window's server, and returns its output.
func (t Terminal) Tmux(args ...string) string {
	t.world.T.Helper()
	return t.world.Command("tmux", append([]string{"-u", "-L", t.name}, args...)...).Run().OK().Stdout
}

// Enter types a line.
func (t Terminal) Enter(line string) { t.Tmux("send-keys", "-l", line+"\r") }

// Text is all that the window has shown and still holds, with wrapped lines joined.
func (t Terminal) Text() string {
	return strings.TrimRight(t.Tmux("capture-pane", "-p", "-J", "-S", "-"), "\n ")
}

// Shows waits until Text holds each of the phrases, and returns it.
func (t Terminal) Shows(phrases ...string) (text string) {
	t.world.T.Helper()
	held := false
	defer func() {
		if !held {
			t.world.T.Logf("the window holds:\n%s", text)
		}
	}()
	t.world.Until(fmt.Sprintf("the window shows %q", phrases), func() bool {
		text = t.Text()
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				return false
			}
		}
		return true
	})
	held = true
	return text
}
