package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/present"
)

// printf prints a line of the result. Like notef, it lets no control character through.
func (s Streams) printf(format string, args ...any) {
	_, _ = fmt.Fprintln(s.result, text.Printable(fmt.Sprintf(format, args...)))
}

// checkedWriter lets a command finish its work although its output is lost, and fail afterwards.
type checkedWriter struct {
	to   io.Writer
	lost atomic.Pointer[error]
}

func (w *checkedWriter) Write(output []byte) (int, error) {
	written, err := w.to.Write(output)
	if err != nil {
		w.lost.CompareAndSwap(nil, &err)
	}
	return written, err
}

// failure is nil for a reader that has left, such as head, because it did not want the rest.
func (w *checkedWriter) failure() error {
	if lost := w.lost.Load(); lost != nil && !errors.Is(*lost, syscall.EPIPE) {
		return fmt.Errorf("the command is done, but its output was not written: %w", *lost)
	}
	return nil
}

// notef prints a line of progress, a warning or an error.
func (s Streams) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(s.notes(), text.Printable(fmt.Sprintf(format, args...)))
}

// notes is Err, or the room above the live board that is on it.
func (s Streams) notes() io.Writer {
	if s.screen != nil {
		return s.screen
	}
	return s.Err
}

// printableWriter passes on a child's output as notef would.
type printableWriter struct{ to io.Writer }

func (w printableWriter) Write(output []byte) (int, error) {
	// Controls are dropped byte by byte, because a character may be split over two writes.
	isControl := func(b byte) bool { return b < ' ' && b != '\n' && b != '\t' }
	_, err := w.to.Write(slices.DeleteFunc(slices.Clone(output), isControl))
	return len(output), err
}

// show prints a result in the form that was asked for, and returns its exit code as an error.
func (s Streams) show(c *cli.Context, out present.Output) (err error) {
	if c.Bool("json") {
		err = s.printJSON(out.JSON)
	} else if out.Text != "" {
		s.printf("%s", out.Text)
	}
	for _, note := range out.Notes {
		s.notef("%s", note)
	}
	if out.Exit == 0 {
		return err
	} else if err != nil {
		s.notef("mam: %v", err) // An exitStatus counts as printed, and so would hide this.
	}
	return exitStatus(out.Exit)
}

func (s Streams) printJSON(value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(s.Out, text.Escaped(encoded.String())) // JSON itself escapes only the first 32 controls
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
