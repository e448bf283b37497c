//go:build slow

package changes_test

import (
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
)

func TestSaveDiffNamesAFullDisk(t *testing.T) {
	p := newProject(t, "git init -q")
	repo := p.open()
	before := p.snapshot(repo)
	for _, lines := range []string{"1", "1000", "100000"} {
		p.sh("seq " + lines + " >numbers")
		err := repo.SaveDiff(t.Context(), before, p.snapshot(repo), "/dev/full")
		assert.ErrorIs(t, err, syscall.ENOSPC)
		assert.ErrorContains(t, err, "has room")
	}
}
