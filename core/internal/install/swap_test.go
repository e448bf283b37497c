package install

import (
	"context"
	"errors"
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

// countdown is a context that acts when it is consulted for the nth time, which a swap does before each step.
type countdown struct {
	context.Context
	left int
	act  func()
}

func (c *countdown) Err() error {
	if c.left--; c.left == -1 {
		c.act()
	}
	return c.Context.Err()
}

func TestSignalAtAnyStepRollsBack(t *testing.T) {
	root, next := t.TempDir(), sampleRelease(t, "2")
	mustInstall(t, root, sampleRelease(t, "1"))
	old := contents(t, root)
	signal := errors.New("a signal")
	for step := 0; ; step++ {
		ctx, cancel := context.WithCancelCause(t.Context())
		_, err := Install(&countdown{ctx, step, func() { cancel(signal) }}, root, next, idle)
		cancel(nil)
		if err == nil {
			assert.Equal(t, step, 9)
			return
		}
		assert.ErrorIs(t, err, signal)
		assert.DeepEqual(t, contents(t, root), old)
	}
}

func TestFailedStepRollsBack(t *testing.T) {
	root := t.TempDir()
	mustInstall(t, root, sampleRelease(t, "1"))
	blocker := root + "/.claude/skills/multi-agent-mux-v2/appeared"
	var expected map[string]string
	_, err := Install(t.Context(), root, sampleRelease(t, "2"), func() error {
		write(t, blocker, "after the plan was made")
		expected = contents(t, root)
		return nil
	})
	assert.ErrorContains(t, err, "the installation is as it was")
	assert.DeepEqual(t, contents(t, root), expected)
}

// A swap is left off after each number of steps, and so is the undo that follows.
func TestRecoveryCanItselfBeCutShort(t *testing.T) {
	root, previous, next := t.TempDir(), sampleRelease(t, "1"), sampleRelease(t, "2")
	mustInstall(t, root, next)
	updated := contents(t, root)
	mustInstall(t, root, previous)
	old := contents(t, root)
	tree, err := openTree(root)
	assert.NilError(t, err)
	installed, err := ReadManifest(root)
	assert.NilError(t, err)
	p, err := tree.planInstall(next, installed)
	assert.NilError(t, err)
	begin := func(taken int) journal {
		j, err := tree.stage(p.changes)
		assert.NilError(t, err)
		for i := range taken {
			assert.NilError(t, tree.take(i, j.Steps[i]))
		}
		return j
	}
	for taken := range len(p.changes) {
		j := begin(taken)
		for i := taken - 1; i >= taken/2; i-- {
			assert.NilError(t, tree.undoStep(i, j.Steps[i]))
		}
		assert.NilError(t, Recover(t.Context(), root))
		assert.DeepEqual(t, contents(t, root), old)
	}

	begin(0)
	assert.NilError(t, os.Remove(root+"/"+journalFile)) // killed while staging
	assert.NilError(t, Recover(t.Context(), root))
	assert.DeepEqual(t, contents(t, root), old)

	begin(len(p.changes))
	assert.NilError(t, Recover(t.Context(), root))
	assert.DeepEqual(t, contents(t, root), updated)
}
