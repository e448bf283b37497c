package hermes

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

var sessionID = regexp.MustCompile(`^\d{8}_\d{6}_[0-9a-f]{6,8}$`)

// ValidID accepts only whole IDs, because hermes takes a part of one for any session that starts so.
func (Kind) ValidID(id string) bool { return sessionID.MatchString(id) }

// Stored is false for a session without messages, which hermes cannot resume.
func (k Kind) Stored(ctx context.Context, in agent.Instance, id string) (bool, error) {
	found, messages, err := k.find(ctx, in, id)
	return found && messages > 0, err
}

// Use has no paths: every hermes holds the one database open.
func (Kind) Use(_ agent.Instance, id string) (agent.Use, error) {
	return agent.Use{IsHolder: func(argv []string) bool {
		return agent.FlagValue(argv, "--resume", "-r", "--continue", "-c") == id
	}}, nil
}

// Purge takes the sessions of sub-agents too.
func (k Kind) Purge(ctx context.Context, in agent.Instance, id string) error {
	if found, _, err := k.find(ctx, in, id); !found {
		return err
	}
	out, err := k.run(ctx, in, "sessions", "delete", id, "--yes")
	if err == nil && !strings.Contains(out, "Deleted session") { // hermes exits 0 whatever happened
		return fmt.Errorf("hermes did not delete session %s: %s; try `hermes sessions delete %s`", id, text.Line(out, 200), id)
	}
	return err
}

// find is true only for the session with exactly this ID.
func (k Kind) find(ctx context.Context, in agent.Instance, id string) (found bool, messages int, err error) {
	if !k.ValidID(id) {
		return false, 0, fmt.Errorf("%q is not a hermes session ID", id)
	}
	out, err := k.run(ctx, in, "sessions", "export", "-", "--session-id", id)
	if err != nil || strings.HasPrefix(out, "Session '"+id+"' not found") {
		return false, 0, err
	}
	var session struct {
		ID       string
		Messages []struct{}
	}
	if json.Unmarshal([]byte(out), &session) != nil {
		return false, 0, fmt.Errorf("hermes cannot look up session %s: %s; try `hermes sessions list`", id, text.Line(out, 200))
	}
	return session.ID == id, len(session.Messages), nil
}

// run uses the agent's own profile, since each profile has its own sessions.
func (k Kind) run(ctx context.Context, in agent.Instance, args ...string) (string, error) {
	argv := []string{in.Executable(k.Traits())}
	if profile := agent.FlagValue(in.Settings.Args, "--profile", "-p"); profile != "" {
		argv = append(argv, "--profile", profile)
	}
	ctx, cancel := context.WithTimeout(ctx, agent.CommandTimeout)
	defer cancel()
	return proc.Command{Argv: slices.Concat(argv, args), Env: in.AtHome(os.Environ())}.Output(ctx)
}
