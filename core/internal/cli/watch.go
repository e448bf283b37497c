package cli

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/view"
)

// runWatch is `mam status --watch`. It ends only by a signal.
func (s Streams) runWatch(c *cli.Context, mam *app.App) error {
	if c.Bool("json") {
		return usagef(c, "--watch and --json contradict each other")
	}
	show := s.boardPrinter()
	if screen := view.Open(s.Out); screen != nil {
		defer screen.Close()
		show = screen.Show
	}
	mam.Watch(c.Context, show)
	return exitStatus(exitCode(context.Cause(c.Context)))
}

// boardPrinter prints a board as plain lines, when it differs from the last one.
func (s Streams) boardPrinter() func(func(time.Time) view.Board) {
	last := ""
	return func(board func(time.Time) view.Board) {
		if lines := strings.Join(board(time.Time{}).Lines(math.MaxInt32, math.MaxInt32, false), "\n"); lines != last {
			last = lines
			s.printf("%s\n", lines)
		}
	}
}
