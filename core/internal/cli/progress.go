package cli

import (
	"context"
	"time"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/view"
)

// withLiveView sends notes above a live board, unless either stream goes to a file or to another program.
// The returned function ends that, and must be called before a result is printed.
func (s Streams) withLiveView(desk *delegation.Desk) (Streams, func()) {
	if isTerminal(s.Out) {
		s.screen = view.Open(s.Err)
	}
	if s.screen == nil {
		return s, func() {}
	}
	before := desk.Team.Notef
	desk.Team.Notef = s.notef
	return s, func() {
		s.screen.Close()
		desk.Team.Notef = before
	}
}

// progress is a run as lines, and as a board where there is a screen.
type progress struct{ Streams }

func (p progress) Notef(format string, args ...any) { p.notef(format, args...) }

func (p progress) Show(record loop.Record) {
	if p.screen != nil {
		p.screen.Show(func(now time.Time) view.Board { return view.Run(record, now) })
	}
}

func (p progress) Confirm(ctx context.Context, question string) error {
	ask := func() error { return p.confirm(ctx, question, "`mam loop --resume`") }
	if p.screen != nil {
		return p.screen.Aside(ask)
	}
	return ask()
}
