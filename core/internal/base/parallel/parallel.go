// Package parallel runs pieces of work side by side.
package parallel

import (
	"golang.org/x/sync/errgroup"

	"multi-agent-mux/core/internal/base/debug"
)

// Group is an errgroup.Group in whose goroutines a panic becomes one clear error, as it does in main.
type Group struct{ errgroup.Group }

// Go starts a piece of work.
func (g *Group) Go(work func() error) {
	g.Group.Go(func() error {
		defer debug.ExitOnPanic()
		return work()
	})
}
