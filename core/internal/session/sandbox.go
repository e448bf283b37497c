package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
)

// prepareSandbox probes the agent's sandbox, tells the user of one that does not work, and writes down the limits
// that result.
func (t *Team) prepareSandbox(ctx context.Context, a Agent, launch *agent.Launch) error {
	if err := os.Remove(sandbox.LimitsFile(a.Instance)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !a.Kind.Confines(a.Instance) {
		return nil
	}
	switch err := a.Kind.CheckSandbox(ctx, a.Instance); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		launch.Sandboxed = true
	case a.Kind.NeedsSandbox:
		return fmt.Errorf("cannot start %s, since %s cannot even read a brief without its sandbox: %w",
			a.Name, a.Agent, err)
	default:
		t.Notef("note: %s: %s", a.Name, sandbox.Warning(err))
	}
	return sandbox.WriteLimits(*launch)
}
