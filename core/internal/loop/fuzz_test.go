package loop

import (
	"os"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/statefile"
)

// A file is refused by name, or else it names a folder of its own, can be summed up, and opens again once saved.
func FuzzCheckpoint(f *testing.F) {
	const least = `{"version":1,"run":"r","step":"review","asked":{},"review_status":{}`
	for _, seed := range []string{
		"", "null", `{"version":2}`, least + `}`, least + `,"run":".."}`, least + `,"asked":{"a":null}}`, least + `,"step":"later"}`,
		least + `,"iteration":-1,"options":{"reviewers":["a"],"max_loop":3},"review_status":{"a":{"pass":true,"tree":"t","round":1}},
		"objections":[{"round":7,"reviewer":"b","exchanges":[{}]}],"jobs":[{"id":"j","agent":"a","kind":"review","round":9,"tokens":5}]}`,
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	path := filepath.Join(dir, "checkpoint.json")
	f.Fuzz(func(t *testing.T, content string) {
		assert.NilError(t, os.WriteFile(path, []byte(content), 0o600))
		state, err := loadCheckpoint(path)
		if err != nil {
			assert.ErrorContains(t, err, path)
			return
		}
		runner := Runner{checkpoint: state, Paths: Paths{Runs: dir}}
		assert.Equal(t, filepath.Dir(runner.workFile("")), dir)
		assert.NilError(t, statefile.WriteJSON(path, state))
		again, err := loadCheckpoint(path)
		assert.NilError(t, err)
		assert.Equal(t, again.Summary(), state.Summary())
	})
}
