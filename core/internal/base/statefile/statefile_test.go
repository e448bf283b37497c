package statefile

import (
	"path/filepath"
	"testing"

	"github.com/google/renameio/v2"
	"gotest.tools/v3/assert"
)

func TestOnlyAnUnfinishedWriteIsTemporary(t *testing.T) {
	dir := t.TempDir()
	unfinished, err := renameio.NewPendingFile(filepath.Join(dir, "job.json"), renameio.WithTempDir(dir))
	assert.NilError(t, err)
	assert.Assert(t, IsTemporary(unfinished.Name()), unfinished.Name())
	assert.NilError(t, unfinished.Cleanup())
	for _, path := range []string{"", "/a/job.json", "/a/.mam", "/.a1/20270101-120000000-123456"} {
		assert.Assert(t, !IsTemporary(path), path)
	}
}
