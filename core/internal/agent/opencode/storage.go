package opencode

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/acp/host"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

var sessionID = text.Pattern(`^ses_[0-9A-Za-z]{26}$`)

// validID accepts the IDs that opencode makes.
func validID(id string) bool { return sessionID().MatchString(id) }

// isStored asks opencode, which knows where its database is.
func isStored(ctx context.Context, in agent.Instance, id string) (bool, error) {
	if !validID(id) {
		return false, fmt.Errorf("%q is not an opencode session ID", id)
	}
	if isVersion2(ctx, in) {
		// It cannot be asked, and refuses to open one that it has lost. One that it began and that never had a
		// prompt counts as none, so that the agent is still told its role.
		known, err := host.LoadKnown(in.StateDir)
		return in.Used == id || known.Version == 0 || known.Used != "", err
	}
	out, err := runCLI(ctx, in, "db", "--format", "json", "SELECT id FROM session WHERE id = '"+id+"'")
	if err != nil {
		return false, err
	}
	var rows []struct{ ID string }
	if err := json.Unmarshal([]byte(out), &rows); err != nil {
		return false, fmt.Errorf("cannot read the answer of `opencode db`: %w; install opencode %s",
			err, testedVersion)
	}
	return len(rows) > 0, nil
}

// useOf has no paths: every opencode holds the one database open.
// The per-user service serves all sessions and owns none.
func useOf(_ agent.Instance, id string) (agent.Use, error) {
	return agent.Use{IsHolder: func(argv []string) bool {
		service := slices.Contains(argv, "serve") && slices.Contains(argv, "--service")
		return !service && agent.FlagValue(argv, "--session", "-s") == id
	}}, nil
}

// purge takes the sessions of sub-agents too.
func purge(ctx context.Context, in agent.Instance, id string) error {
	if !validID(id) {
		return fmt.Errorf("%q is not an opencode session ID", id)
	}
	if isVersion2(ctx, in) {
		return version2().Purge(ctx, in, id)
	}
	_, err := runCLI(ctx, in, "session", "delete", id)
	if err == nil {
		return nil
	}
	if stored, unknown := isStored(ctx, in, id); unknown == nil && !stored {
		return nil
	}
	return err
}

// runCLI works in a scratch folder. The agent's own may be gone, and the locks that these commands
// leave in opencode's state folder would hold up its next start for a minute.
func runCLI(ctx context.Context, in agent.Instance, args ...string) (string, error) {
	scratch, err := os.MkdirTemp("", "mam-opencode.")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	ctx, cancel := context.WithTimeout(ctx, agent.CommandTimeout)
	defer cancel()
	return proc.Command{
		Argv: slices.Concat([]string{in.Program(executable)}, args, []string{"--pure"}), Dir: scratch,
		Env: append(in.AtHome(os.Environ()), "XDG_STATE_HOME="+scratch, retriesVariable+"=0"),
	}.Output(ctx)
}
