package tmux

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
)

// callTimeout is how long a server may take to answer.
const callTimeout = 10 * time.Second

// errExiting means that the server took the call while it was exiting, or had no session left.
var errExiting = fmt.Errorf("%w any more", mux.ErrNoServer)

type server struct{ mux.Address }

// call is one run of the tmux client. The server runs its commands in order, with no other client's in between.
type call struct {
	commands [][]string
	input    string
	env      []string
}

func (s server) run(ctx context.Context, c call) (string, error) {
	hung := fmt.Errorf("the tmux server at %s did not answer in %s (%w); see whether its process is stopped",
		s.Socket, callTimeout, context.DeadlineExceeded)
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, hung)
	defer cancel()
	// -u keeps the output UTF-8 in any locale. -f and the folder matter only to a server that this call starts.
	command := proc.Command{Argv: []string{"tmux", "-u", "-f", "/dev/null", "-S", s.Socket}, Dir: "/", Env: c.env}
	for _, words := range c.commands {
		for _, word := range words {
			command.Argv = append(command.Argv, literal(word))
		}
		command.Argv = append(command.Argv, ";")
	}
	if c.input != "" {
		command.Stdin = strings.NewReader(c.input)
	}
	out, err := command.Output(ctx)
	return out, s.explain(err)
}

// literal keeps a word that ends in a semicolon from ending its command.
func literal(word string) string {
	if rest, found := strings.CutSuffix(word, ";"); found {
		return rest + `\;`
	}
	return word
}

func (s server) explain(err error) error {
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return errNotInstalled
	case says("no server running on"), says("error connecting to") && says("(No such file or directory)"):
		return fmt.Errorf("%w (tmux, %s)", mux.ErrNoServer, s.Socket)
	case says("server exited"), says("lost server"), says("no current target"):
		return fmt.Errorf("%w (tmux, %s)", errExiting, s.Socket)
	}
	return err
}
