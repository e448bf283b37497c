//go:build slow

package changes_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/changes"
)

func TestNoSettingHidesOrRestylesADiff(t *testing.T) {
	p := newProject(t, committed)
	repo := p.open()
	base := p.snapshot(repo)
	p.sh(`echo two >a; echo two >src/b; printf 'a -diff\nb diff=hide\n' >.gitattributes
		echo '* binary' >.git/info/attributes
		mkdir ../git; echo '* -diff' >../git/attributes
		printf '%s\n' '[diff]' external=true noprefix=true '[diff "hide"]' textconv=true '[color]' ui=always \
			'[core]' bigFileThreshold=1 | tee ../git/config >>.git/config`)
	t.Setenv("XDG_CONFIG_HOME", p.in("..").dir)
	t.Setenv("GIT_EXTERNAL_DIFF", "true")
	diff := p.diff(repo, base, p.snapshot(repo))
	for _, file := range []string{"a", "src/b"} {
		assert.Check(t, strings.Contains(diff, "+++ b/"+file+"\n@@ -1 +1 @@\n-one\n+two\n"), diff)
	}
}

func TestALargeChangeHasASmallSummary(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed)
	repo := p.open()
	base := p.snapshot(repo)
	p.sh(nested + `printf 'a\0b' >binary; awk 'BEGIN { for (f = 0; f < 300; f++) {
		name = sprintf("n%0200d", f); for (l = 0; l < 200; l++) printf "%099d\n", f * l >name; close(name) } }'`)
	now := p.snapshot(repo)
	summary, err := repo.Summary(t.Context(), base, now)
	assert.NilError(t, err)
	assert.Assert(t, len(summary) < 2500 && strings.Contains(summary, "302 files changed, 60001 insertions"), summary)
	diff := p.diff(repo, base, now)
	assert.Assert(t, len(diff) > 300*20000)
	assert.Assert(t, strings.Contains(diff, "+++ b/in/c\n") && strings.Contains(diff, "Binary files"))
}

func TestALostSnapshotIsAnError(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed)
	repo := p.open()
	for _, tree := range []string{strings.Repeat("1", 40), "", "--output=x"} {
		_, err := repo.Files(t.Context(), tree, p.snapshot(repo))
		assert.ErrorContains(t, err, "start a new run")
	}
}

func TestBaseTreeComparesWithSnapshots(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q -b main; echo zero >a")
	repo := p.open()
	since := func(ref string) string {
		base, err := repo.BaseTree(t.Context(), ref)
		assert.NilError(t, err)
		return p.files(repo, base, p.snapshot(repo))
	}
	head, err := repo.Head(t.Context())
	assert.NilError(t, err)
	assert.Equal(t, head, "")
	assert.Equal(t, since(""), "a")

	p.sh("echo .mam >.gitignore; mkdir -p .agents/reports; echo r >.agents/reports/r\n" + committed + submodule)
	assert.Equal(t, since(""), "")
	p.sh(`git branch work; echo later >m; git add m; git commit -qm later; git checkout -q work
		(cd sub; echo two >c; git commit -qam two); git commit -qam two; echo two >a`)
	assert.Equal(t, since(""), "a")
	assert.Equal(t, since("main"), "a sub/c")
	head, err = repo.Head(t.Context())
	assert.NilError(t, err)
	assert.Equal(t, head+"\n", p.sh("git rev-parse HEAD"))

	p.sh("git branch alien $(git commit-tree -m alien HEAD^{tree})")
	causes := map[string]string{"typo": "is no branch", "--all": "is no branch", "alien": "share no commit"}
	for ref, cause := range causes {
		_, err := repo.BaseTree(t.Context(), ref)
		assert.ErrorContains(t, err, cause)
	}
}

func TestWorktrees(t *testing.T) {
	t.Parallel()
	p := newProject(t, "git init -q -b main")
	tree := p.in(".mam/worktrees/w")
	add := func(branch string) error { return changes.AddWorktree(t.Context(), p.dir, branch, tree.dir) }
	assert.ErrorContains(t, add("work"), "no commit")
	p.sh(committed)
	for _, name := range []string{"", "-f", "a..b", "@{-1}"} {
		assert.ErrorContains(t, add(name), "not a valid branch")
	}
	assert.ErrorContains(t, add("main"), "choose another branch")

	assert.NilError(t, add("work"))
	tree.sh("echo two >a; git commit -qam two; echo unsaved >n")
	assert.NilError(t, add("work"))
	assert.ErrorContains(t, add("other"), "holds something other")
	assert.ErrorContains(t, changes.RemoveWorktree(t.Context(), p.dir, tree.dir), "untracked")

	p.sh("rm -r .mam")
	assert.NilError(t, add("work"))
	assert.Equal(t, tree.sh("cat a"), "two\n")
	assert.NilError(t, changes.RemoveWorktree(t.Context(), p.dir, tree.dir))
	assert.Equal(t, p.sh("ls .mam/worktrees; git show work:a"), "two\n")
}
