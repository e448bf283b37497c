package rig

import (
	"cmp"
	"os"
	"testing"
)

// Mux is a person's hands on a multiplexer's default server. It does not go through MAM.
type Mux interface {
	Name() string
	// Setup puts the multiplexer on the world's PATH, and keeps its sockets inside the world.
	Setup(w *World)
	// Panes lists pane IDs, and none if the server is not running.
	Panes(w *World) []string
	Screen(w *World, pane string) string
	// Type sends raw keys: "\r" is Enter and "\x1b" is Escape.
	Type(w *World, pane, keys string)
	ClosePane(w *World, pane string)
	// ServerPID is 0 if the server is not running.
	ServerPID(w *World) int
}

// Muxes lists the multiplexers that can be tested here.
var Muxes = []Mux{Tmux{}, Herdr{}}

// EachMux runs a test in a new world on each multiplexer, in parallel.
func EachMux(t *testing.T, test func(t *testing.T, w *World), options ...Option) {
	for _, mux := range Muxes {
		t.Run(mux.Name(), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, append([]Option{On(mux)}, options...)...))
		})
	}
}

func defaultMux(t TB) Mux {
	name := cmp.Or(os.Getenv("RIG_MUX"), Tmux{}.Name())
	for _, mux := range Muxes {
		if mux.Name() == name {
			return mux
		}
	}
	t.Fatalf("RIG_MUX: %s cannot be tested here", name)
	return nil
}
