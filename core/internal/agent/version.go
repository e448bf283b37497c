package agent

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

const versionPatience = 30 * time.Second

var versionNumber = text.Pattern(`\d+\.\d+\.\d+(-[\w.]+)?`)

// OnPath reports whether the CLI is installed. Another program of the same name does not count.
func (k Kind) OnPath() bool {
	if _, err := exec.LookPath(k.Executable); err != nil || k.Namesake == "" {
		return err == nil
	}
	out, _ := versionText(context.Background(), k.Executable)
	return !strings.Contains(out, k.Namesake)
}

// Tested lists the versions that the tests run.
func (k Kind) Tested() []string { return strings.Fields(k.TestedVersion + " " + k.AlsoTested) }

// Tests reports whether the tests run this version.
func (k Kind) Tests(version string) bool { return slices.Contains(k.Tested(), version) }

// InstalledVersion asks the CLI on PATH.
func (k Kind) InstalledVersion(ctx context.Context) (string, error) {
	return VersionOf(ctx, k.Executable)
}

func versionText(ctx context.Context, program string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, versionPatience, errors.New("it did not answer"))
	defer cancel()
	return proc.Command{Argv: []string{program, "--version"}}.Output(ctx)
}

// VersionOf asks a CLI for its version. Each of them prints its own before any other.
func VersionOf(ctx context.Context, program string) (string, error) {
	out, err := versionText(ctx, program)
	version := versionNumber().FindString(out)
	if err == nil && version == "" {
		err = fmt.Errorf("it printed %q", text.Line(out, 60))
	}
	return version, err
}
