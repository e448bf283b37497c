package agy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/agent"
)

// databases are the two forms that a conversation has had. They go last, so that a purge cut short shows as undone.
func databases(in agent.Instance, id string) []string {
	return agent.Glob(home(in), "conversations/"+id+".pb", "conversations/"+id+".db")
}

func filesOf(in agent.Instance, id string) []string {
	return append(agent.Glob(home(in), "presence/"+id+".lock", "annotations/"+id+".pbtxt", "brain/"+id,
		"conversations/"+id+".db-wal", "conversations/"+id+".db-shm"), databases(in, id)...)
}

// isStored looks for the conversation's own database.
func isStored(_ context.Context, in agent.Instance, id string) (bool, error) {
	if err := agent.CheckUUID(id); err != nil {
		return false, err
	}
	return len(databases(in, id)) > 0, nil
}

// useOf relies on the presence file, which an agy keeps open.
func useOf(in agent.Instance, id string) (agent.Use, error) {
	if err := agent.CheckUUID(id); err != nil {
		return agent.Use{}, err
	}
	return agent.Use{
		Paths:    filesOf(in, id),
		IsHolder: func(argv []string) bool { return agent.FlagValue(argv, "--conversation") == id },
	}, nil
}

// purge removes the files itself, because agy deletes only from its picker.
func purge(_ context.Context, in agent.Instance, id string) error {
	if err := agent.CheckUUID(id); err != nil {
		return err
	}
	files := filesOf(in, id)
	if err := checkLayout(home(in), id, files); err != nil {
		return fmt.Errorf("agy's files are not laid out as MAM knows them: %w; "+
			"nothing was deleted, so delete conversation %s in agy's /resume picker", err, id)
	}
	return errors.Join(agent.RemoveLines(filepath.Join(home(in), "history.jsonl"), func(line []byte) bool {
		var prompt struct{ ConversationID string }
		return json.Unmarshal(line, &prompt) == nil && prompt.ConversationID == id
	}), agent.RemoveAll(files))
}

// checkLayout keeps a purge from reporting success while the conversation lives on somewhere else.
func checkLayout(home, id string, known []string) error {
	if _, err := os.ReadDir(filepath.Join(home, "conversations")); err != nil {
		return err
	}
	named := "*" + id + "*"
	for _, path := range agent.Glob(home, named, "*/"+named, "conversations/*/"+named) {
		if !slices.Contains(known, path) {
			return fmt.Errorf("%s is new", path)
		}
	}
	stored := slices.ContainsFunc(known,
		func(path string) bool { return filepath.Dir(path) == filepath.Join(home, "conversations") })
	if brain := filepath.Join(home, "brain", id); !stored && slices.Contains(known, brain) {
		return fmt.Errorf("%s has no database of its own", brain)
	}
	return nil
}
