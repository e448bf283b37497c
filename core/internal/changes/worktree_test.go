//go:build slow

package changes_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/poll"

	"multi-agent-mux/core/internal/changes"
)

func TestAWorktreeWhoseCheckoutWasCutShortIsMadeAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+`echo 'a filter=slow' >.gitattributes; git add -A; git commit -qm slow
		git config filter.slow.smudge ': >../../.git/begun; sleep 60'`).ignoreState()
	top := p.open().Top()
	dir := filepath.Join(top, ".mam", "side")
	ctx, interrupt := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- changes.AddWorktree(ctx, top, "side", dir) }()
	poll.WaitOn(t, poll.FileExists(top+"/.git/begun"), poll.WithTimeout(time.Minute))
	p.sh("mkdir .git/as-if-killed; cp -R .git/mam .git/worktrees .mam/side .git/as-if-killed")
	interrupt()
	assert.ErrorIs(t, <-ended, context.Canceled)
	_, err := os.Stat(dir)
	assert.ErrorIs(t, err, os.ErrNotExist)

	p.sh("git config --unset filter.slow.smudge; cd .git/as-if-killed; cp -R mam worktrees ..; cp -R side ../../.mam")
	assert.NilError(t, changes.AddWorktree(t.Context(), top, "side", dir))
	assert.Equal(t, p.sh("git -C .mam/side status --porcelain"), "")

	// The lock alone is no reason to remove anything.
	p.sh("echo mine >.mam/side/new; echo initializing >.git/worktrees/side/locked")
	assert.NilError(t, changes.AddWorktree(t.Context(), top, "side", dir))
	assert.Equal(t, p.sh("cat .mam/side/new"), "mine\n")
}
