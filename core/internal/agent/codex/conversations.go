package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
)

// rolloutsOf takes an ID, or * for every conversation. An old rollout may be compressed.
func rolloutsOf(in agent.Instance, id string) []string {
	name := "rollout-*-" + id + ".jsonl*"
	return agent.Glob(home(in), "sessions/*/*/*/"+name, "archived_sessions/"+name)
}

func lockFile(in agent.Instance, id string) string {
	return filepath.Join(home(in), lockFolder, id+".lock")
}

func isStored(_ context.Context, in agent.Instance, id string) (bool, error) {
	if err := agent.CheckUUID(id); err != nil {
		return false, err
	}
	return len(rolloutsOf(in, id)) > 0, nil
}

func useOf(in agent.Instance, id string) (agent.Use, error) {
	if err := agent.CheckUUID(id); err != nil {
		return agent.Use{}, err
	}
	return agent.Use{
		Paths:    append(rolloutsOf(in, id), lockFile(in, id)),
		IsHolder: func(argv []string) bool { return slices.Contains(argv, "resume") && slices.Contains(argv, id) },
	}, nil
}

// purge also removes the sub-agents that the conversation spawned.
func purge(ctx context.Context, in agent.Instance, id string) error {
	if err := agent.CheckUUID(id); err != nil {
		return err
	}
	if lock.Held(lockFile(in, id)) {
		return fault.InUse.Errorf("conversation %s is open in a running codex; stop that one, then try again", id)
	}
	family, err := familyOf(in, id)
	if err != nil {
		return err
	}
	if len(rolloutsOf(in, id)) > 0 {
		// Only the CLI can clear its databases. If it is gone or fails, the files still go.
		limited, cancel := context.WithTimeout(ctx, agent.CommandTimeout)
		defer cancel()
		argv := []string{in.Program(executable), "delete", "--force", id}
		env := append(in.AtHome(os.Environ()), homeVariable+"="+home(in))
		_, _ = proc.Command{Argv: argv, Env: env}.Output(limited)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return removeLeftovers(in, family)
}

// familyOf lists the conversation and its sub-agents. It refuses one that a fork still reads its history from.
func familyOf(in agent.Instance, id string) ([]string, error) {
	family := []string{id}
	for _, rollout := range rolloutsOf(in, "*") {
		// IDs sort by age, and only a younger conversation can come from this one.
		if other := rolloutID(rollout); other > id {
			switch opening := readHeader(rollout); {
			case opening.isSubAgent() && (opening.Root == id || opening.Parent == id) && agent.IsUUID(other):
				family = append(family, other)
			case opening.Base.ID == id:
				return nil, fault.InUse.Errorf("conversation %s was forked into %s, which would lose its history; "+
					"if the fork can go, run `codex delete %[2]s`, then try again", id, other)
			}
		}
	}
	return family, nil
}

func removeLeftovers(in agent.Instance, family []string) error {
	var paths []string
	for _, id := range family {
		others := agent.Glob(home(in), shownFolder+"/"+id, lockFolder+"/"+id+".lock", "shell_snapshots/"+id+".*")
		paths = slices.Concat(paths, rolloutsOf(in, id), others)
	}
	isOwn := func(line []byte) bool {
		var entry struct {
			ID      string
			Session string `json:"session_id"`
		}
		return json.Unmarshal(line, &entry) == nil &&
			(slices.Contains(family, entry.ID) || slices.Contains(family, entry.Session))
	}
	undeleted := agent.RemoveAll(paths)
	err := errors.Join(
		agent.RemoveLines(filepath.Join(home(in), "history.jsonl"), isOwn),
		agent.RemoveLines(filepath.Join(home(in), "session_index.jsonl"), isOwn),
	)
	if err == nil && undeleted != nil {
		return fmt.Errorf("%w (%w)", agent.ErrLeftBehind, undeleted)
	}
	return errors.Join(undeleted, err)
}
