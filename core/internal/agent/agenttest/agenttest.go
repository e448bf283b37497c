// Package agenttest has what the unit tests of every agent kind need.
package agenttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Instance has a home and a state folder of its own.
func Instance(t testing.TB, kind agent.Kind) agent.Instance {
	home := map[string]string{"HOME": t.TempDir()}
	for _, name := range kind.HomeVariables {
		home[name] = ""
	}
	row := registry.Row{Agent: kind.Name, Pane: registry.Pane{Cwd: "/repo"}, Settings: registry.Settings{Home: home}}
	return agent.Instance{Row: row, StateDir: t.TempDir()}
}

// Launch asks for a new conversation with these settings.
func Launch(t testing.TB, kind agent.Kind, settings registry.Settings) agent.Launch {
	in := Instance(t, kind)
	settings.Home = in.Settings.Home
	in.Settings = settings
	return agent.Launch{
		Instance: in, Mam: "/my bin/mam", JobsDir: "/root/.mam/jobs", HookCommand: []string{"mam", "hook"},
	}
}

// Read is the content of a file that must exist.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	assert.NilError(t, err)
	return string(data)
}

// Screen is a capture in the package's testdata.
func Screen(t testing.TB, name string) *mux.Screen {
	t.Helper()
	return &mux.Screen{Styled: Read(t, filepath.Join("testdata", name+".screen"))}
}

// Append adds whole lines to a file, and makes it and its folders if need be.
func Append(t testing.TB, path string, lines ...string) {
	t.Helper()
	assert.NilError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	assert.NilError(t, err)
	defer file.Close()
	for _, line := range lines {
		_, err = file.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		assert.NilError(t, err)
	}
}

// Program is a shell script to put in a CLI's place.
func Program(t testing.TB, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	Append(t, path, "#!/bin/sh", script)
	assert.NilError(t, os.Chmod(path, 0o700))
	return path
}

// Outline gives each event as its type, job, reason, and "background" or the final message.
func Outline(events []agent.Event) (outline []string) {
	for _, event := range events {
		words := []string{string(event.Type), event.Job, event.Reason}
		if event.OnlyCommands {
			words = append(words, "commands")
		} else if event.Background {
			words = append(words, "background")
		} else if event.Type == agent.TurnEnded || event.Type == agent.Said {
			words = append(words, event.Text)
		}
		outline = append(outline, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return outline
}

// RefusesBadIDs checks that no path, pattern or flag passes for a conversation.
func RefusesBadIDs(t *testing.T, kind agent.Kind, valid string) {
	in := Instance(t, kind)
	ran := filepath.Join(in.StateDir, "ran")
	in.Settings.Command = Program(t, ": > '"+ran+"'")
	assert.Assert(t, kind.ValidID(valid))
	for _, id := range []string{
		"", "*", "../..", "--all", valid[:len(valid)-1], valid + "\n", valid + "/..", valid + "' OR '1",
	} {
		assert.Check(t, !kind.ValidID(id), "%q", id)
		assert.Check(t, kind.Purge(t.Context(), in, id) != nil, "%q", id)
		_, err := kind.Stored(t.Context(), in, id)
		assert.Check(t, err != nil, "%q", id)
	}
	assert.Assert(t, len(agent.Glob(in.StateDir, "ran")) == 0, "the CLI was run")
}

// ReadsInPieces checks that a transcript gives the same events whether it is read at once or line by line.
func ReadsInPieces(
	t *testing.T, content string, read func(path string, after agent.Cursor) ([]agent.Event, agent.Cursor, error),
) []agent.Event {
	t.Helper()
	path := filepath.Join(t.TempDir(), "transcript")
	var pieces []agent.Event
	var cursor agent.Cursor
	for line := range strings.Lines(content) {
		Append(t, path, line)
		events, next, err := read(path, cursor)
		assert.NilError(t, err)
		pieces, cursor = append(pieces, events...), next
	}
	whole, _, err := read(path, nil)
	assert.NilError(t, err)
	assert.DeepEqual(t, pieces, whole)
	return whole
}

// Running is an instance whose process is the test's own.
func Running(t testing.TB, kind agent.Kind) agent.Instance {
	t.Helper()
	self, err := proc.Identify(os.Getpid())
	assert.NilError(t, err)
	in := Instance(t, kind)
	in.Pane.PID, in.Pane.Start = self.PID, self.Start
	return in
}

// TitledScreen is a capture whose first line is the terminal's title.
func TitledScreen(t testing.TB, name string) *mux.Screen {
	t.Helper()
	title, styled, _ := strings.Cut(Screen(t, name).Styled, "\n")
	return &mux.Screen{Title: title, Styled: styled}
}

// LaunchedAt dates the instance's process.
func LaunchedAt(t testing.TB, in agent.Instance, at time.Time) {
	t.Helper()
	Append(t, in.LaunchMark())
	assert.NilError(t, os.Chtimes(in.LaunchMark(), at, at))
}
