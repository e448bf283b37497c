package registry

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/workspace"
)

func TestLoadGivesWhatTheFileHolds(t *testing.T) {
	root := workspace.Root{Dir: t.TempDir()}
	assert.NilError(t, root.Prepare())
	for _, stored := range []string{"one", "two"} {
		assert.NilError(t, os.WriteFile(root.Registry(),
			[]byte("sessions: [{name: a, status: running, conversation_id: "+stored+"}]"), 0o600))
		for range 2 {
			rows, err := Load(root)
			assert.NilError(t, err)
			assert.Equal(t, rows.Find("a").ConversationID, stored)
			rows.Find("a").Follow("unsaved", true)
		}
	}
}
