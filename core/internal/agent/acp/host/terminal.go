package host

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"

	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/text"
)

// Prompt starts the line that a person types on. All output is indented, so no other line starts with it.
const Prompt = "❯"

const (
	ctrlC  = 3
	escape = "\x1b"
	// longestLine is the length at which text that has no line break yet is shown anyway.
	longestLine = 1000
	// longestShown bounds what the pane shows of one piece of text.
	longestShown = 64 << 10
	waitingLines = 64
)

// terminal is the pane: a line to type on, with the conversation scrolling above it.
type terminal struct {
	editor *term.Terminal
	// lines has what was entered, and is closed when the input ends. interrupts has each Esc and Ctrl-C.
	lines      chan string
	interrupts chan struct{}

	mu      sync.Mutex
	partial string
}

// openTerminal takes over the pane's terminal until restore is called.
func openTerminal(in *os.File, out io.Writer) (t *terminal, restore func(), err error) {
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return nil, nil, fmt.Errorf("this command runs only in an agent's pane: %w", err)
	}
	t = newTerminal(in, out)
	resized := make(chan os.Signal, 1)
	resized <- syscall.SIGWINCH
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for range resized {
			if width, height, err := term.GetSize(int(in.Fd())); err == nil {
				_ = t.editor.SetSize(width, height)
			}
		}
	}()
	return t, func() {
		t.flush()
		_, _ = io.WriteString(out, "\r\n")
		_ = term.Restore(int(in.Fd()), before)
	}, nil
}

func newTerminal(in io.Reader, out io.Writer) *terminal {
	t := &terminal{lines: make(chan string, waitingLines), interrupts: make(chan struct{}, 1)}
	t.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keyboard{in, t.interrupts}, out}, Prompt+" ")
	t.editor.SetBracketedPasteMode(true)
	go t.readLines()
	return t
}

// keyboard takes Esc and Ctrl-C out of the input. The line editor would treat Ctrl-C as the end.
type keyboard struct {
	in         io.Reader
	interrupts chan<- struct{}
}

func (k keyboard) Read(buffer []byte) (int, error) {
	n, err := k.in.Read(buffer)
	keys := bytes.ReplaceAll(buffer[:n], []byte{ctrlC}, nil)
	if len(bytes.Trim(keys, escape)) == 0 { // with other bytes, it would start a key's sequence
		keys = nil
	}
	if len(keys) < n {
		select {
		case k.interrupts <- struct{}{}:
		default:
		}
	}
	return copy(buffer, keys), err
}

// readLines joins the lines of a paste into one prompt, which Enter then sends.
func (t *terminal) readLines() {
	defer debug.ExitOnPanic()
	defer close(t.lines)
	pasted := ""
	for {
		line, err := t.editor.ReadLine()
		switch {
		case errors.Is(err, term.ErrPasteIndicator):
			pasted += line + "\n"
		case err != nil:
			return
		default:
			t.lines <- strings.TrimSpace(pasted + line)
			pasted = ""
		}
	}
}

// Write shows the CLI's standard error.
func (t *terminal) Write(data []byte) (int, error) {
	t.stream(string(data))
	return len(data), nil
}

// stream shows text that comes in pieces. It goes line by line, because the editor redraws the line that it is on.
func (t *terminal) stream(piece string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.partial += text.Shorten(piece, longestShown)
	end := strings.LastIndexByte(t.partial, '\n') + 1
	if len(t.partial) > longestLine {
		end = len(t.partial)
	}
	t.show(end)
}

// flush shows the end of the streamed text.
func (t *terminal) flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.show(len(t.partial))
}

func (t *terminal) show(end int) {
	var shown strings.Builder
	for line := range strings.Lines(t.partial[:end]) {
		shown.WriteString("  " + text.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	if t.partial = t.partial[end:]; end > 0 {
		_, _ = t.editor.Write([]byte(shown.String()))
	}
}

// notef shows a line of the host's own.
func (t *terminal) notef(format string, args ...any) {
	t.flush()
	t.stream("· " + text.Line(fmt.Sprintf(format, args...), longestLine) + "\n")
}
