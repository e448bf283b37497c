package cli

import (
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/runstore"
)

// promptFrom reads a task or a prompt from one of two flags.
func promptFrom(c *cli.Context, flag, fileFlag string) (string, error) {
	switch {
	case c.IsSet(flag) == c.IsSet(fileFlag):
		return "", usagef(c, "give either --%s or --%s", flag, fileFlag)
	case c.IsSet(flag):
		return readText(c, flag, "--"+flag, strings.NewReader(c.String(flag)))
	}
	return readInput(c, flag, c.String(fileFlag))
}

// readInput reads a task, a prompt or a plan from a file, which may be a pipe, or for "-" from standard input.
func readInput(c *cli.Context, what, path string) (string, error) {
	if path == "-" {
		return readText(c, what, "standard input", c.App.Reader)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fault.Usage.Errorf("cannot read the %s: %w", what, err)
	}
	defer file.Close()
	return readText(c, what, path, file)
}

func readText(c *cli.Context, what, source string, from io.Reader) (string, error) {
	content, err := text.Read(from, source, delegation.PromptLimit)
	if err != nil {
		return "", fault.Usage.Errorf("%w", err)
	}
	if strings.TrimSpace(content) == "" {
		return "", usagef(c, "the %s is empty; say what is to be done", what)
	}
	return content, nil
}

// noteFrom reads --note.
func noteFrom(c *cli.Context) (string, error) {
	if err := runstore.CheckNote(c.String("note")); err != nil {
		return "", usagef(c, "%v", err)
	}
	return c.String("note"), nil
}
