package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/relay"
)

// ExitLine, typed into the pane, ends the host and its CLI.
const ExitLine = "/exit"

type host struct {
	config   Config
	known    Known
	stateDir string
	terminal *terminal
	process  *process
	// tokensSoFar is the last total of a CLI whose usage adds up.
	tokensSoFar int64

	// mu guards what the listener shares with the goroutine that runs the turns, which alone sets these fields.
	mu      sync.Mutex
	session string
	// turn collects what the CLI sends. prompted says whether that is the answer to a prompt.
	turn     *turn
	prompted bool
}

// Run is the whole life of the pane's process.
func Run(ctx context.Context, stateDir string, in *os.File, out io.Writer) error {
	config, err := loadConfig(stateDir)
	if err != nil {
		return err
	}
	known, err := LoadKnown(stateDir)
	if err != nil {
		return err
	}
	pane, restore, err := openTerminal(in, out)
	if err != nil {
		return err
	}
	defer restore()
	if err := config.emptyCopies(); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(config.CopiesDir) }()
	h := &host{config: config, known: known, stateDir: stateDir, terminal: pane}
	if err := h.run(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w", config.Name, err)
	}
	return nil
}

// run starts the CLI again where that helps: after a person has logged in, and when it is stuck in a turn.
func (h *host) run(ctx context.Context) error {
	for {
		err := h.serve(ctx)
		switch {
		case errors.Is(err, errStuck):
			h.terminal.notef("%s is started again, because %v", h.config.Name, err)
			h.config.Resume = h.session
			if !h.known.Offers.Resume {
				h.config.Resume = ""
				h.terminal.notef("it cannot open a conversation again, so it starts a new one")
			}
		case reasonOf(err) == agent.Auth:
			if !h.awaitLogin(ctx, err) {
				return nil
			}
		default:
			return err
		}
	}
}

// awaitLogin reports whether a person has asked for another try.
func (h *host) awaitLogin(ctx context.Context, cause error) bool {
	dialog := "login: " + h.config.howToLogIn() + ", then press Enter in the pane"
	h.terminal.notef("%v", cause)
	h.terminal.notef("%s", dialog)
	h.record(agent.Event{Type: agent.Asked, Text: dialog})
	select {
	case line, open := <-h.terminal.lines:
		return open && line != ExitLine
	case <-ctx.Done():
		return false
	}
}

// serve runs one process of the CLI, and gives it each line that is entered.
func (h *host) serve(ctx context.Context) (err error) {
	h.terminal.notef("starting %s", h.config.Name)
	h.startTurn(false)
	h.setSession("")
	argv := slices.Concat(h.config.Sandbox, h.config.Argv)
	if h.process, err = startProcess(argv, h.config.Dir, nil, h.terminal, h); err != nil {
		return err
	}
	defer h.process.stop()
	if err := h.connect(ctx); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-h.process.conn.Done():
			return fmt.Errorf("it ended (%s)", h.process.stop())
		case line, open := <-h.terminal.lines:
			if !open || line == ExitLine {
				return nil
			}
			if line == "" {
				continue
			}
			if err := h.runTurn(ctx, line); err != nil {
				return err
			}
		}
	}
}

func (h *host) connect(ctx context.Context) error {
	capabilities, err := h.process.initialize(ctx)
	if err != nil {
		return err
	}
	h.known.Offers, h.tokensSoFar = offersOf(capabilities), 0
	if err := h.known.save(h.stateDir); err != nil {
		return err
	}
	session, err := h.process.openSession(ctx, h.config, capabilities, h.config.Resume)
	if err != nil {
		return err
	}
	h.setSession(session)
	h.terminal.notef("conversation %s is open. Esc interrupts a turn, and %s ends the agent.", session, ExitLine)
	return agent.Record(h.stateDir, []agent.Event{
		{Type: agent.Opened, Conversation: session, Began: h.config.Resume == ""}, {Type: relay.Ready},
	})
}

func (h *host) setSession(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.session = id
}

// record adds a signal. If the disk is full, the pane is the only place left to say so.
func (h *host) record(event agent.Event) {
	if err := agent.Record(h.stateDir, []agent.Event{event}); err != nil {
		h.terminal.notef("%v", err)
	}
}
