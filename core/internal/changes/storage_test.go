//go:build slow

package changes_test

import (
	"os/exec"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/changes"
)

func TestSpoiltObjectsAreFoundAndWrittenAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+"echo mine >n")
	store := p.in(".mam/snapshots").dir
	p.begin(false).turn("echo bad >>a")
	for _, damage := range []string{": >", "echo junk >"} {
		p.sh("for f in .mam/snapshots/sha1/objects/??/*; do chmod u+w $f; " + damage + " $f; done")
		assert.Assert(t, len(changes.Spoilt(t.Context(), store)) > 0)
		assert.Assert(t, cmp.Contains(p.begin(false).shown(), "a: +bad"))
		assert.Assert(t, cmp.Len(changes.Spoilt(t.Context(), store), 0))
	}
}

func TestABloblessSparseCloneFetchesWhatADiffNeeds(t *testing.T) {
	t.Parallel()
	origin := newProject(t, committed+`git config uploadpack.allowFilter true
		git switch -qc topic; echo two >src/b; git commit -qam two
		git clone -q --filter=blob:none --sparse "file://$PWD" ../clone`)
	assert.Equal(t, origin.in("../clone").review("origin/main").shown(), "src/b: -one +two")
}

func TestLFSFilesShowTheirTextAndAreNotStored(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	p := newProject(t, committed+`git lfs install --local; git lfs track '*.dat'
		echo one >text.dat; git add .; git commit -qm lfs`)
	stored := p.sh("find .git/lfs -type f")
	r := p.begin(false).turn(`echo two >text.dat; printf '\0' >image.dat`)
	assert.Assert(t, cmp.Contains(r.shown(), "text.dat: -one +two"))
	assert.Assert(t, cmp.Regexp(`Git LFS stores them:\n  image.dat\n$`, r.hiddenText()))
	assert.Equal(t, p.sh("find .git/lfs -type f"), stored)
	assert.Equal(t, p.sh("git add .; git commit -qm two -- *.dat; git rev-parse HEAD:text.dat"),
		p.sh("GIT_ALTERNATE_OBJECT_DIRECTORIES=.mam/snapshots/sha1/objects git rev-parse "+r.Tree+":text.dat"))
}

func (r *run) hiddenText() string {
	r.Helper()
	file := r.TempDir() + "/changes.diff"
	assert.NilError(r, r.repo.SaveDiff(r.Context(), r.Base, r.Tree, file))
	hidden, err := changes.HiddenText(file)
	assert.NilError(r, err)
	return hidden
}

func TestAPinThatMovedWithoutItsFolderIsInTheDiff(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+submodule+`git switch -qc topic
		(cd sub; echo two >c; git commit -qam two); git commit -qam newer; git -C sub checkout -q HEAD^`)
	pin := func() string { return "+Subproject commit " + strings.TrimSpace(p.sh("git rev-parse HEAD:sub")) }
	assert.Assert(t, cmp.Contains(p.review("main").shown(), pin()))

	p.sh("git switch -qc older; git commit -qam older; git -C sub checkout -q -")
	assert.Assert(t, cmp.Contains(p.review("topic").shown(), pin()))
}

func TestAHiddenEditStaysOutOfABranchsReview(t *testing.T) {
	t.Parallel()
	p := newProject(t, withRemote+`echo committed >>long; git commit -qam branch
		git update-index --skip-worktree long; { echo password; git show HEAD:long; } >long`)
	assert.Equal(t, p.review("origin/main").shown(), "long: +committed")
}

func TestAWorktreeFollowsTheRemoteAndHasItsSubmodules(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+submodule+`git clone -q --bare . ../remote; git remote add origin ../remote
		echo remote >r; git add r; git commit -qm remote
		git push -q origin HEAD:topic; git reset -q --hard HEAD^`)
	tree := p.in(".mam/w")
	assert.NilError(t, changes.AddWorktree(t.Context(), p.dir, "topic", tree.dir))
	assert.NilError(t, changes.FillSubmodules(t.Context(), p.dir, tree.dir))
	assert.Equal(t, tree.sh("cat r sub/c; git rev-parse --abbrev-ref @{upstream}"), "remote\none\norigin/topic\n")

	tree.sh("cd sub; git switch -qc local; git commit -q --allow-empty -m unpushed; git checkout -q HEAD^")
	assert.ErrorContains(t, changes.RemoveWorktree(t.Context(), p.dir, tree.dir), "submodules")
	tree.sh("git -C sub branch -qD local")
	assert.NilError(t, changes.RemoveWorktree(t.Context(), p.dir, tree.dir))

	p.sh("rm -rf ../lib")
	assert.NilError(t, changes.AddWorktree(t.Context(), p.dir, "topic", tree.dir))
	assert.ErrorContains(t, changes.FillSubmodules(t.Context(), p.dir, tree.dir), "submodule update --init")
}

func TestIgnoredPathsAreNamedBriefly(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+nested+`printf '*.o\ndeps/\n' | tee .gitignore >in/.gitignore
		mkdir -p deps/old; echo x >deps/old/kept; echo x >deps/old/edited`)
	unseen := func(script string) string {
		r := p.begin(false).turn("echo more >>a;" + script)
		text, err := r.repo.Unseen(t.Context(), r.Tree)
		assert.NilError(t, err)
		r.approve()
		_, list, _ := strings.Cut(text, ":\n")
		return strings.Join(strings.Fields(list), " ")
	}
	assert.Equal(t, unseen("echo y >deps/old/edited; mkdir out; touch out/a.o in/b.o"),
		"deps/old/edited out/a.o in/b.o")
	assert.Equal(t, unseen("touch deps/1 deps/2 deps/3 deps/4"), "deps/")
	assert.Assert(t, cmp.Regexp(`^(\d+\.o ){30}and 10 more$`, unseen("touch $(seq -f %g.o 40)")))
}
