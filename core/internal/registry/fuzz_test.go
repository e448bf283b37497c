package registry

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/workspace"
)

// A file is refused by name and left alone, or else it is read so that a rewrite loses nothing.
func FuzzRegistry(f *testing.F) {
	for _, seed := range []string{
		"", "sessions: []", "version: 2\nsessions: []", "sessions: []\n---\nmore: 1", "sessions: [null]",
		"a: &a [*a]\nsessions: *a",
		"\ufeffsessions:\r\n- {name: a, agent: Claude, status: Running, " +
			"pane: {pid: 1, mine: [1, 2]}, settings: {allow: [make]}}\r\norchestrator_uuids: [x]\r\n",
		"tmux_sessions:\n- {name: a, agent: codex, status: stopped, codex_session_id_own: x, tmux_server: s}\n" +
			"- {name: a, status: running}\nmine: {1: 2}",
		"base: &b {status: stopped}\nsessions:\n- {<<: *b, name: a, note: \"two\\n lines\", when: 2026-01-02}",
	} {
		f.Add(seed)
	}
	root := workspace.Root{Dir: f.TempDir()}
	assert.NilError(f, root.Prepare())
	f.Fuzz(func(t *testing.T, content string) {
		assert.NilError(t, os.WriteFile(root.Registry(), []byte(content), 0o600))
		before, refusal := Load(root)
		err := Update(t.Context(), root, func(*Registry) error { return nil })
		if refusal != nil || err != nil {
			assert.ErrorContains(t, err, root.Registry())
			kept, _ := os.ReadFile(root.Registry())
			assert.Equal(t, string(kept), content)
			return
		}
		after, err := Load(root)
		assert.NilError(t, err)
		assert.Equal(t, len(after.Sessions), len(before.Sessions))
		assert.Equal(t, len(after.Unknown), len(before.Unknown))
		for _, row := range before.Sessions {
			assert.Equal(t, before.Find(row.Name).Instance, row.Instance, "two rows share a name")
			again, err := after.Get(row.Name)
			assert.NilError(t, err)
			assert.Assert(t, again.Status == row.Status && again.Process() == row.Process())
			assert.Equal(t, len(again.Unknown), len(row.Unknown))
			assert.DeepEqual(t, again.OwnConversations(), row.OwnConversations())
		}
		for _, id := range before.Protected {
			assert.Equal(t, after.IsProtected(id), before.IsProtected(id))
		}
	})
}
