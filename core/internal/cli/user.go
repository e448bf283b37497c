package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
)

// user is the command's streams as the application sees them.
type user struct{ Streams }

func (u user) Notef(format string, args ...any) { u.notef(format, args...) }

func (u user) Confirm(ctx context.Context, question, flag string) error {
	ask := func() error { return u.confirm(ctx, question, flag) }
	if u.screen != nil {
		return u.screen.Aside(ask)
	}
	return ask()
}

// confirm asks on a terminal. Elsewhere it refuses, naming the flag that answers.
func (s Streams) confirm(ctx context.Context, question, flag string) error {
	if !isTerminal(s.In) {
		return fault.Unconfirmed.Errorf("%s There is no terminal to ask on; answer with %s", question, flag)
	}
	_, _ = fmt.Fprint(s.Err, text.Printable(question)+" [y/N] ")
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(s.In).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answered:
		if slices.Contains([]string{"y", "yes"}, answer) {
			return nil
		}
		return fault.Unconfirmed.Errorf("declined")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
