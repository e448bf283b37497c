package session

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
)

const (
	versionPatience = 5 * time.Second
	// A release that MAM cannot read looks like one that is still starting, so one that is not tested gets less time.
	untestedPatience       = 45 * time.Second
	untestedDrawnStillness = 12 * time.Second
	untestedBlankStillness = 25 * time.Second
)

// looksStuck reports whether a CLI has had long enough to start, unless its release is known to work.
func looksStuck(screen mux.Screen, still, waited time.Duration) bool {
	return waited > untestedPatience || still > untestedBlankStillness ||
		still > untestedDrawnStillness && screen.Tail(1) != ""
}

// release names the version of the agent's CLI and the tested one, ready to follow an error message.
// It says nothing of a program that --command put in the CLI's place, which may not take --version.
func (a Agent) release(ctx context.Context) (note string, untested bool) {
	program := a.Executable(a.Kind.Executable)
	if a.Kind.Executable == "" || !strings.HasPrefix(filepath.Base(program), a.Kind.Executable) {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, versionPatience)
	defer cancel()
	version, err := agent.VersionOf(ctx, a.Program(a.Kind.Executable))
	tested := "no version of it"
	if len(a.Kind.Tested()) > 0 {
		tested = strings.Join(a.Kind.Tested(), " and ")
	}
	if err != nil {
		return fmt.Sprintf(" (%s gives no version, and MAM is tested with %s)", a.Agent, tested), true
	}
	return fmt.Sprintf(" (this is %s %s, and MAM is tested with %s)", a.Agent, version, tested), !a.Kind.Tests(version)
}
