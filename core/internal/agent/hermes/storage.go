package hermes

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

var sessionID = text.Pattern(`^\d{8}_\d{6}_[0-9a-f]{6,8}$`)

// validID accepts only whole IDs, because hermes takes a part of one for any session that starts so.
func validID(id string) bool { return sessionID().MatchString(id) }

// isStored is false for a session without messages, which hermes cannot resume.
func isStored(ctx context.Context, in agent.Instance, id string) (bool, error) {
	found, messages, err := findSession(ctx, in, id)
	return found && messages > 0, err
}

// useOf has no paths: every hermes holds the one database open.
func useOf(_ agent.Instance, id string) (agent.Use, error) {
	return agent.Use{IsHolder: func(argv []string) bool {
		return agent.FlagValue(argv, "--resume", "-r", "--continue", "-c") == id
	}}, nil
}

// purge takes the sessions of sub-agents too.
func purge(ctx context.Context, in agent.Instance, id string) error {
	if found, _, err := findSession(ctx, in, id); !found {
		return err
	}
	out, err := runCLI(ctx, in, "sessions", "delete", id, "--yes")
	if err != nil || strings.Contains(out, "Deleted session") {
		return err
	}
	// Some versions exit 0 whatever happened, and others say it in other words.
	if found, _, err := findSession(ctx, in, id); !found {
		return err
	}
	return fmt.Errorf("hermes did not delete session %s: %s; try `hermes sessions delete %[1]s`",
		id, text.Line(out, 200))
}

// findSession is true only for the session with exactly this ID.
func findSession(ctx context.Context, in agent.Instance, id string) (found bool, messages int, err error) {
	if !validID(id) {
		return false, 0, fmt.Errorf("%q is not a hermes session ID", id)
	}
	out, err := runCLI(ctx, in, "sessions", "export", "-", "--session-id", id)
	var session struct {
		ID       string
		Messages []struct{}
	}
	if err == nil && json.Unmarshal([]byte(out), &session) == nil {
		return session.ID == id, len(session.Messages), nil
	}
	if err != nil {
		out += " " + err.Error()
	}
	if isAbsent(ctx, in, id, out) {
		return false, 0, nil
	}
	return false, 0, fmt.Errorf("hermes cannot look up session %s: %s; try `hermes sessions list`",
		id, text.Line(out, 200))
}

// isAbsent tells a missing session from a failure to look it up. The words and the exit status for the first differ
// between versions and languages, so an answer that only names the session is checked against the list of sessions.
func isAbsent(ctx context.Context, in agent.Instance, id, answer string) bool {
	if strings.HasPrefix(answer, "Session '"+id+"' not found") {
		return true
	}
	if !strings.Contains(answer, id) {
		return false
	}
	list, err := runCLI(ctx, in, "sessions", "list", "--limit", "1000000")
	return err == nil && !strings.HasPrefix(list, "Error") && !strings.Contains(list, id)
}

// runCLI uses the agent's own profile, since each profile has its own sessions.
func runCLI(ctx context.Context, in agent.Instance, args ...string) (string, error) {
	argv := []string{in.Program(executable)}
	if profile := agent.FlagValue(in.Settings.Args, "--profile", "-p"); profile != "" {
		argv = append(argv, "--profile", profile)
	}
	ctx, cancel := context.WithTimeout(ctx, agent.CommandTimeout)
	defer cancel()
	return proc.Command{Argv: slices.Concat(argv, args), Env: in.AtHome(os.Environ())}.Output(ctx)
}
