package grok

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
)

// sessionDirs looks in every workspace's folder, because the name of a long one is a hash.
func sessionDirs(in agent.Instance, id string) []string {
	if !agent.IsUUID(id) {
		return nil
	}
	return agent.Glob(home(in), "sessions/*/"+id)
}

// isStored looks only on this machine.
func isStored(_ context.Context, in agent.Instance, id string) (bool, error) {
	return len(sessionDirs(in, id)) > 0, agent.CheckUUID(id)
}

// useOf relies on the session's events.jsonl, which a grok keeps open for every session that it has loaded.
func useOf(in agent.Instance, id string) (agent.Use, error) {
	use := agent.Use{Paths: sessionDirs(in, id), IsHolder: func(argv []string) bool {
		return agent.FlagValue(argv, "--resume", "-r", "--session-id", "-s") == id
	}}
	for _, session := range activeSessions(in) {
		// After a crash the entry stays, and its pid may be another program's by now.
		isGrok := func(arg string) bool { return strings.Contains(filepath.Base(arg), "grok") }
		if session.ID == id && slices.ContainsFunc(proc.Argv(session.PID), isGrok) {
			use.PIDs = append(use.PIDs, session.PID)
		}
	}
	return use, agent.CheckUUID(id)
}

// purge also removes what `grok sessions delete` leaves: the prompt history, and the sessions of sub-agents.
func purge(ctx context.Context, in agent.Instance, id string) error {
	if err := agent.CheckUUID(id); err != nil {
		return err
	}
	dirs := sessionDirs(in, id)
	if len(dirs) == 0 {
		return nil
	}
	for _, dir := range dirs {
		err := agent.RemoveLines(filepath.Join(filepath.Dir(dir), "prompt_history.jsonl"), func(line []byte) bool {
			var prompt activeSession
			return json.Unmarshal(line, &prompt) == nil && prompt.ID == id
		})
		for _, child := range subagentsOf(dir, id) {
			err = errors.Join(err, agent.RemoveAll(sessionDirs(in, child))) // grok's own command does not find these
		}
		if err != nil {
			return err
		}
	}
	return deleteSession(ctx, in, id)
}

// subagentsOf leaves out those that a fork copied from the session that it was made of.
func subagentsOf(dir, id string) (children []string) {
	for _, path := range agent.Glob(dir, "subagents/*/meta.json") {
		var meta struct {
			Parent string `json:"parent_session_id"`
			Child  string `json:"child_session_id"`
		}
		data, _ := os.ReadFile(path)
		if json.Unmarshal(data, &meta) == nil && meta.Parent == id && agent.IsUUID(meta.Child) {
			children = append(children, meta.Child)
		}
	}
	return children
}

func deleteSession(ctx context.Context, in agent.Instance, id string) error {
	ctx, cancel := context.WithTimeout(ctx, agent.CommandTimeout)
	defer cancel()
	_, err := proc.Command{
		Argv: []string{in.Program(executable), "sessions", "delete", id},
		Env:  append(in.AtHome(os.Environ()), homeVariable+"="+home(in)),
	}.Output(ctx)
	if left := sessionDirs(in, id); err == nil && len(left) > 0 {
		return fmt.Errorf("`grok sessions delete %s` left %s; remove it, and purge again", id, left[0])
	}
	return err
}
