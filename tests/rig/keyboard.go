package rig

import (
	"os"

	"github.com/creack/pty"
)

// Keyboard opens a terminal. What is written to keys can be read from terminal.
func (w *World) Keyboard() (keys, terminal *os.File) {
	w.T.Helper()
	keys, terminal, err := pty.Open()
	w.Must(err)
	w.T.Cleanup(func() { _, _ = keys.Close(), terminal.Close() })
	return keys, terminal
}

// StartAtKeyboard is Start with a terminal as standard input. press types on it.
func (c *Command) StartAtKeyboard() (p *Process, press func(keys string)) {
	c.world.T.Helper()
	keyboard, terminal := c.world.Keyboard()
	c.Cmd.Stdin = terminal
	return c.Start(), func(keys string) {
		_, err := keyboard.WriteString(keys)
		c.world.Must(err)
	}
}
