package opencode

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
)

var sessionID = regexp.MustCompile(`^ses_[0-9A-Za-z]{26}$`)

// ValidID accepts the IDs that opencode makes.
func (Kind) ValidID(id string) bool { return sessionID.MatchString(id) }

// Stored asks opencode, which knows where its database is.
func (k Kind) Stored(ctx context.Context, in agent.Instance, id string) (bool, error) {
	if !k.ValidID(id) {
		return false, fmt.Errorf("%q is not an opencode session ID", id)
	}
	out, err := k.run(ctx, in, "db", "--format", "json", "SELECT id FROM session WHERE id = '"+id+"'")
	if err != nil {
		return false, err
	}
	var rows []struct{ ID string }
	if err := json.Unmarshal([]byte(out), &rows); err != nil {
		return false, fmt.Errorf("cannot read the answer of `opencode db`: %w; install opencode %s", err, k.Traits().TestedVersion)
	}
	return len(rows) > 0, nil
}

// Use has no paths: every opencode holds the one database open. The per-user service serves all sessions and owns none.
func (Kind) Use(_ agent.Instance, id string) (agent.Use, error) {
	return agent.Use{IsHolder: func(argv []string) bool {
		service := slices.Contains(argv, "serve") && slices.Contains(argv, "--service")
		return !service && agent.FlagValue(argv, "--session", "-s") == id
	}}, nil
}

// Purge takes the sessions of sub-agents too.
func (k Kind) Purge(ctx context.Context, in agent.Instance, id string) error {
	if !k.ValidID(id) {
		return fmt.Errorf("%q is not an opencode session ID", id)
	}
	_, err := k.run(ctx, in, "session", "delete", id)
	if err == nil {
		return nil
	}
	if stored, unknown := k.Stored(ctx, in, id); unknown == nil && !stored {
		return nil
	}
	return err
}

// run works in a scratch folder. The agent's own may be gone, and the locks that these commands
// leave in opencode's state folder would hold up its next start for a minute.
func (k Kind) run(ctx context.Context, in agent.Instance, args ...string) (string, error) {
	scratch, err := os.MkdirTemp("", "mam-opencode.")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	ctx, cancel := context.WithTimeout(ctx, agent.CommandTimeout)
	defer cancel()
	return proc.Command{
		Argv: slices.Concat([]string{in.Executable(k.Traits())}, args, []string{"--pure"}), Dir: scratch,
		Env: append(in.AtHome(os.Environ()), "XDG_STATE_HOME="+scratch, retriesVariable+"=0"),
	}.Output(ctx)
}
