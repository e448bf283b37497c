package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// fixture is a team of claude agents that exist only as rows and files. Their server's socket leads nowhere.
type fixture struct {
	*Team
	t     *testing.T
	home  string
	notes strings.Builder
}

func newFixture(t *testing.T) *fixture {
	root, err := workspace.At(t.TempDir())
	assert.NilError(t, err)
	assert.NilError(t, root.Prepare())
	f := &fixture{Team: &Team{Root: root}, t: t, home: t.TempDir()}
	f.Notef = func(format string, args ...any) { fmt.Fprintf(&f.notes, format+"\n", args...) }
	f.CancelJobs = func(context.Context, string) error { return nil }
	for _, name := range []string{"HOME", "TMPDIR", "CLAUDE_CODE_TMPDIR"} {
		t.Setenv(name, f.home)
	}
	for _, name := range []string{"XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", SessionVariable} {
		t.Setenv(name, "")
	}
	return f
}

func (f *fixture) update(change func(*registry.Registry)) {
	f.t.Helper()
	assert.NilError(f.t, registry.Update(f.t.Context(), f.Root, func(rows *registry.Registry) error {
		change(rows)
		return nil
	}))
}

func (f *fixture) edit(name string, change func(*registry.Row)) {
	f.update(func(rows *registry.Registry) { change(rows.Find(name)) })
}

// add puts a stopped agent into the registry, and returns the ID of its stored conversation.
func (f *fixture) add(name string) string {
	id := f.store()
	f.update(func(rows *registry.Registry) {
		rows.Put(registry.Row{
			Name: name, Agent: "claude", Role: registry.Creator, Status: registry.Stopped,
			Instance: uuid.NewString(), ConversationID: id, Used: id,
			Mux: "tmux", Server: "none", Socket: f.Root.State("no-socket"), Pane: registry.Pane{Cwd: f.Root.Dir},
			Settings: registry.Settings{Home: map[string]string{"HOME": f.home, "CLAUDE_CONFIG_DIR": ""}},
		})
	})
	return id
}

func (f *fixture) agent(name string) Agent {
	f.t.Helper()
	a, err := f.Agent(name)
	assert.NilError(f.t, err)
	return a
}

func (f *fixture) write(path, content string) {
	assert.NilError(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	assert.NilError(f.t, os.WriteFile(path, []byte(content), 0o600))
}

func (f *fixture) transcript(id string) string {
	return f.home + "/.claude/projects/p/" + id + ".jsonl"
}

// store puts a new conversation on disk, and returns its ID.
func (f *fixture) store() string {
	id := uuid.NewString()
	f.write(f.transcript(id), "{}\n")
	return id
}

// wantStored wants exactly these conversations on disk.
func (f *fixture) wantStored(ids ...string) {
	f.t.Helper()
	found, _ := filepath.Glob(f.transcript("*"))
	assert.Equal(f.t, len(found), len(ids))
	for _, id := range ids {
		_, err := os.Stat(f.transcript(id))
		assert.NilError(f.t, err)
	}
}

// visit has the agent's CLI signal that it opened a conversation, as after /clear (began) or /resume. The row becomes
// that of a running agent whose process has died, and does not know of the visit yet.
func (f *fixture) visit(name, id string, began bool) string {
	f.edit(name, func(row *registry.Row) { row.Status, row.Pane.PID, row.Pane.Start = registry.Running, -1, "gone" })
	dir := f.agent(name).StateDir
	assert.NilError(f.t, os.MkdirAll(dir, 0o700))
	assert.NilError(f.t, agent.Record(dir, []agent.Event{{Type: agent.Opened, Conversation: id, Began: began}}))
	return id
}

func (f *fixture) purgeAgent(name string) error {
	return f.Purge(f.t.Context(), name, f.agent(name).Row.Instance, "test")
}
