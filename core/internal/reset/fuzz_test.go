package reset

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// A spec is refused by name, or else each entry tells the agent that it creates from the one that it purges.
func FuzzSpec(f *testing.F) {
	const entry = `{"name":"a","agent":"claude","old_instance":"1","new_instance":"2"}`
	for _, agents := range []string{"", "null", entry, entry + "," + entry, `{"name":"a","agent":"custom"}`} {
		f.Add(`{"version":1,"agents":[` + agents + `]}`)
	}
	root := workspace.Root{Dir: f.TempDir()}
	assert.NilError(f, root.Prepare())
	f.Fuzz(func(t *testing.T, content string) {
		assert.NilError(t, os.WriteFile(root.ResetSpec(), []byte(content), 0o600))
		loaded, err := loadSpec(root)
		if err != nil {
			assert.ErrorContains(t, err, root.ResetSpec())
			return
		}
		loaded.migrate(root, &registry.Registry{})
		names := map[string]bool{"": true}
		for _, e := range loaded.Agents {
			row := e.desiredRow()
			assert.Assert(t, !names[row.Name] && row.Instance != "" && row.Instance != e.OldInstance)
			names[row.Name] = true
		}
	})
}
