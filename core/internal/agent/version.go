package agent

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

const versionPatience = 30 * time.Second

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+(-[\w.]+)?`)

// OnPath reports whether the CLI is installed.
func (t Traits) OnPath() bool {
	_, err := exec.LookPath(t.Executable)
	return err == nil
}

// InstalledVersion asks the CLI on PATH. Each of them prints its own version before any other.
func (t Traits) InstalledVersion(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, versionPatience, errors.New("it did not answer"))
	defer cancel()
	out, err := proc.Command{Argv: []string{t.Executable, "--version"}}.Output(ctx)
	version := versionNumber.FindString(out)
	if err == nil && version == "" {
		err = fmt.Errorf("it printed %q", text.Line(out, 60))
	}
	return version, err
}
