package teamfile

import (
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

func TestARunsOwnAgentIsNotProposedAsAMember(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	root := workspace.Root{Dir: t.TempDir()}
	assert.NilError(t, root.Prepare())
	assert.NilError(t, registry.Update(t.Context(), root, func(rows *registry.Registry) error {
		for name, owner := range map[string]string{"rev": "", "rev@side": "side"} {
			rows.Put(registry.Row{
				Name: name, Owner: owner, Agent: "codex", Role: registry.Reviewer, Status: registry.Stopped,
			})
		}
		return nil
	}))
	members, err := enrolled(root)
	assert.NilError(t, err)
	assert.Assert(t, len(members) == 1 && members[0].Name == "rev", "%v", members)
}
