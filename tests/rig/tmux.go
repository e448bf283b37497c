package rig

import (
	"fmt"
	"strconv"
	"strings"
)

// Tmux is the machine's tmux. Every world has its own TMUX_TMPDIR.
type Tmux struct{}

// Tmux is a tmux command for the world's default server.
func (w *World) Tmux(args ...string) *Command {
	return w.Command("tmux", append([]string{"-u", "-L", "mam"}, args...)...)
}

// Name implements Mux.
func (Tmux) Name() string { return "tmux" }

// Setup implements Mux.
func (Tmux) Setup(w *World) { w.AddTools("tmux") }

// Panes implements Mux.
func (Tmux) Panes(w *World) []string {
	return strings.Fields(w.Tmux("list-panes", "-a", "-F", "#{pane_id}").Run().Stdout)
}

// Screen implements Mux.
func (Tmux) Screen(w *World, pane string) string {
	return w.Tmux("capture-pane", "-p", "-t", pane).Run().Stdout
}

// Type implements Mux.
func (Tmux) Type(w *World, pane, keys string) {
	w.Tmux(append([]string{"send-keys", "-t", pane, "-H"}, strings.Fields(fmt.Sprintf("% x", keys))...)...).Run().OK()
}

// ClosePane implements Mux.
func (Tmux) ClosePane(w *World, pane string) { w.Tmux("kill-pane", "-t", pane).Run().OK() }

// ServerPID implements Mux.
func (Tmux) ServerPID(w *World) int {
	pid, _ := strconv.Atoi(strings.TrimSpace(w.Tmux("display-message", "-p", "#{pid}").Run().Stdout))
	return pid
}
