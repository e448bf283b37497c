package rig

import (
	"strings"

	"multi-agent-mux/tests/herdrstandin"
)

// Herdr is the herdr that HERDR_BIN names, or else its stand-in. Every world has its own XDG_CONFIG_HOME for it.
type Herdr struct{}

// HerdrSite is the configuration that the world's herdr servers share.
func (w *World) HerdrSite() herdrstandin.Site {
	return herdrstandin.Site{T: w.T, Dir: w.Home + "/.config"}
}

// Herdr is a person's hands on one of the world's herdr servers. MAM's default one is "mam".
func (w *World) Herdr(server string) herdrstandin.Server { return w.HerdrSite().Server(server) }

// StartHerdr starts a server as a person would, and returns when it has restored its panes.
func (w *World) StartHerdr(server string, env ...string) {
	w.T.Helper()
	w.Command("herdr", "--session", server, "server").With(env...).Start()
	w.Until("herdr listens", w.Herdr(server).Running)
	w.Herdr(server).Snapshot()
}

// Name implements Mux.
func (Herdr) Name() string { return "herdr" }

// Setup implements Mux.
func (Herdr) Setup(w *World) {
	w.Link("herdr", w.HerdrStandIn)
	w.HerdrSite().Prepare()
	for _, entry := range w.HerdrSite().Env() {
		name, value, _ := strings.Cut(entry, "=")
		w.Setenv(name, value)
	}
}

// Panes implements Mux.
func (Herdr) Panes(w *World) (ids []string) {
	if server := w.Herdr("mam"); server.Running() {
		for _, pane := range server.Snapshot().Panes {
			ids = append(ids, pane.ID)
		}
	}
	return ids
}

// Screen implements Mux.
func (Herdr) Screen(w *World, pane string) string {
	reply, _ := w.Herdr("mam").Try("pane.read", herdrstandin.Object{"pane_id": pane, "source": "visible"})
	return reply.Read.Text
}

// Type implements Mux.
func (Herdr) Type(w *World, pane, keys string) {
	w.Herdr("mam").Call("pane.send_text", herdrstandin.Object{"pane_id": pane, "text": keys})
}

// ClosePane implements Mux.
func (Herdr) ClosePane(w *World, pane string) {
	w.Herdr("mam").Call("pane.close", herdrstandin.Object{"pane_id": pane})
}

// ServerPID implements Mux.
func (Herdr) ServerPID(w *World) int {
	if server := w.Herdr("mam"); server.Running() {
		return server.PID()
	}
	return 0
}
