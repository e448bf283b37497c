package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
)

func jsonFlag() cli.Flag { return &cli.BoolFlag{Name: "json", Usage: "print the result as JSON"} }

// printf prints a line of the result. Like notef, it lets no control character through.
func (s Streams) printf(format string, args ...any) {
	_, _ = fmt.Fprintln(s.Out, text.Printable(fmt.Sprintf(format, args...)))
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
	// Bytes, not characters: a character may be split over two writes.
	_, err := w.to.Write(slices.DeleteFunc(slices.Clone(output), func(b byte) bool { return b < ' ' && b != '\n' && b != '\t' }))
	return len(output), err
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

// table aligns rows of cells. An empty cell shows as "-".
func table(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if row[i] = text.Line(cell, 200); row[i] == "" {
				row[i] = "-"
			}
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	var lines []string
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return strings.Join(lines, "\n")
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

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
