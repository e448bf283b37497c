package lifecycle

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestLoopReviewsAWorktreeCreatorsTreeAndItsWorkOutlivesAPurge(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	maker := resident(w, "maker", "--worktree", "fix/leap")
	maker.SetJobs(rig.Jobs{"implement": "echo in-the-worktree >leap.txt; answer Done."})
	rev := w.Create(rig.Spec{Name: "rev", Jobs: rig.Jobs{"review": `cat "${BRIEF%/*}"/*; pass`}})
	w.Write("unrelated.txt", "in-the-root\n")
	id, tree := maker.ID(), maker.Launch().Dir
	maker.Stop().Run().OK()
	maker.Resume().Run().OK()
	wantResumed(t, maker, id)

	w.Wrapper("run_loop.sh", "--task", "Fix it.").Run().OK()

	assert.Assert(t, cmp.Contains(rev.Output(), "+in-the-worktree"))
	assert.Assert(t, cmp.Contains(w.Read(w.JobFile(rev.Job(1).ID, "brief.md")), tree))
	assert.Assert(t, !strings.Contains(rev.Output(), "in-the-root") && !w.Exists("leap.txt"))
	maker.Purge().Run().OK()
	maker.Create().Run().OK()
	assert.Equal(t, maker.Launch().Dir, tree)
	assert.Equal(t, w.Read(tree+"/leap.txt"), "in-the-worktree\n")
}
