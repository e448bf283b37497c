package claude

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
)

func TestPlaceholdersAreRemovedOnlyWhenTheWorkHasEnded(t *testing.T) {
	for name, test := range map[string]struct {
		event   agent.Event
		removed bool
	}{
		"end of the turn":    {agent.Event{Type: agent.TurnEnded}, true},
		"failure":            {agent.Event{Type: agent.Failed}, true},
		"a server runs":      {agent.Event{Type: agent.TurnEnded, Background: true, OnlyCommands: true}, true},
		"a sub-agent works":  {agent.Event{Type: agent.TurnEnded, Background: true}, false},
		"prompt in mid-turn": {agent.Event{Type: agent.Prompted}, false},
	} {
		t.Run(name, func(t *testing.T) {
			stateDir, folder := t.TempDir(), t.TempDir()
			path := func(name string) string { return filepath.Join(folder, name) }
			assert.NilError(t, os.WriteFile(path("placeholder"), nil, 0o444))
			assert.NilError(t, os.Chmod(path("placeholder"), 0o444))
			assert.NilError(t, os.WriteFile(path("empty"), nil, 0o644))
			assert.NilError(t, os.WriteFile(path("read-only"), []byte("text"), 0o444))
			listed := []string{path("empty"), path("read-only"), path("missing"), path("placeholder")}
			assert.NilError(t, writeSweepList(stateDir, listed))

			sweepPlaceholders(stateDir, test.event)
			left := []string{path("empty"), path("placeholder"), path("read-only")}
			if test.removed {
				left = []string{path("empty"), path("read-only")}
			}
			assert.DeepEqual(t, agent.Glob(folder, "*"), left)
		})
	}
}
