//go:build slow

package changes_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
)

func TestAnEditThatComesBackAfterAnApprovalIsReviewed(t *testing.T) {
	t.Parallel()
	p := newProject(t, withRemote+"echo .mam >.git/info/exclude")
	p.begin(false).turn(rejected + "sed -i.b /2/d long; rm *.b a").reject()
	p.sh("git stash -q")
	second := p.begin(false).turn("echo good >n")
	assert.Equal(t, second.shown(), "n: +good")
	second.approve()
	p.sh("git add n; git commit -qm good; git clean -qxdf; git stash pop -q")
	assert.Equal(t, p.begin(false).shown(), "a: -one long: -old 2 +rejected")
}

func TestTheVersionThatAFixReplacedStaysUnapproved(t *testing.T) {
	t.Parallel()
	p := newProject(t, withRemote)
	r := p.begin(false).turn("echo 'call(first, try)' >>long; git add long")
	r.turn("{ git show HEAD:long; echo 'call(first, try, mended)'; } >long").approve()
	inHead, inIndex, err := r.repo.OtherVersions(t.Context(), r.Base, r.Tree)
	assert.NilError(t, err)
	assert.DeepEqual(t, [][]string{inHead, inIndex}, [][]string{nil, {"long"}})
	next := p.begin(false)
	assert.Equal(t, next.shown(), "")
	next.reject()

	p.sh("git commit -qm 'The first try'")
	inHead, _, err = r.repo.OtherVersions(t.Context(), r.Base, r.Tree)
	assert.NilError(t, err)
	assert.DeepEqual(t, inHead, []string{"long"})
	p.begin(false).approve()
	p.sh("git checkout -q long")
	assert.Equal(t, p.begin(false).shown(), "long: +call(first, try)")
}

func TestAVersionStagedBeforeARunIsNamedThoughTheFilesAreAsInHead(t *testing.T) {
	t.Parallel()
	for name, putBack := range map[string]string{"edited": "git show HEAD:long >long", "deleted": "rm long"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withRemote)
			if name == "deleted" {
				p.sh("git rm -q long; git commit -qm gone")
			}
			p.begin(false).turn(rejected + "git add long").reject()
			p.sh(putBack)
			r := p.begin(false).turn("echo good >n")
			r.approve()
			_, inIndex, err := r.repo.OtherVersions(t.Context(), r.Base, r.Tree)
			assert.NilError(t, err)
			assert.DeepEqual(t, inIndex, []string{"long"})
		})
	}
}

func TestHeadIsSeenToMoveWithoutAReflog(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+"git config core.logAllRefUpdates false; rm -r .git/logs")
	repo := p.open()
	const commit = "git commit -q --allow-empty -m more"
	for _, move := range []string{
		":", commit, commit + "; git pack-refs --all", commit + "; git pack-refs --all", "git reset -q --soft HEAD^",
		"git switch -q --detach HEAD^", "git switch -q main", "git update-ref refs/heads/main HEAD^",
		"git switch -q --orphan none",
	} {
		p.sh(move)
		head, err := repo.Head(t.Context())
		assert.NilError(t, err)
		assert.Equal(t, head, strings.TrimSpace(p.sh("git rev-parse -q --verify HEAD || :")), move)
	}
}

func (p project) wantRefusal(cause string) {
	p.Helper()
	_, err := p.open().BeginRun(p.Context(), false, changes.CreatorWorking)
	assert.ErrorContains(p, err, cause)
	assert.Equal(p, fault.KindOf(err), fault.Refused)
}

func TestAnUnfinishedMergeIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+`git switch -qc topic; echo topic >a; git commit -qam topic
		git switch -q main; echo main >a; git commit -qam main`)
	for _, command := range []string{"rebase", "merge", "cherry-pick"} {
		p.sh("git " + command + " topic || git add a")
		p.wantRefusal("git " + command + " --abort")
		p.sh("git " + command + " --abort")
	}
	p.sh("echo stashed >a; git stash -q; git switch -q topic; git stash pop || :")
	p.wantRefusal("conflicts in a")
	_, err := p.open().BeginReview(t.Context(), "", nil)
	assert.ErrorContains(t, err, "conflicts in a")
}

func TestAResumeLeavesOutCommitsAndTakesInEdits(t *testing.T) {
	t.Parallel()
	p := newProject(t, withRemote)
	r := p.begin(false).turn(rejected)
	r.reject()
	p.sh(commitMine + "echo mended >n")
	var err error
	r.View, err = p.open().ResumeRun(t.Context(), r.View, changes.CreatorIdle)
	assert.NilError(t, err)
	assert.Equal(t, r.shown(), "long: +rejected n: +mended")
}

func TestADamagedRecordIsRefusedUnlessWaived(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+"mkdir .git/mam; echo '{' >.git/mam/unapproved.json")
	_, err := p.open().BeginRun(t.Context(), false, changes.CreatorIdle)
	assert.ErrorContains(t, err, "unapproved.json is damaged")
	p.begin(true)
}

func TestARunOfAnEarlierReleaseIsAdoptedOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t, withRemote)
	repo := p.open()
	old := changes.View{Base: p.snapshot(repo), Head: strings.TrimSpace(p.sh("git rev-parse HEAD"))}
	p.sh(rejected)
	old.Tree = p.snapshot(repo)
	p.sh(commitMine)
	for _, want := range []string{"long: +rejected", ""} {
		assert.NilError(t, repo.AdoptRun(t.Context(), old, changes.CreatorIdle))
		r := p.begin(false)
		assert.Equal(t, r.shown(), want)
		r.approve()
	}
}

func TestEditsToTheMainCheckoutAreCaught(t *testing.T) {
	t.Parallel()
	main := newProject(t, committed+"git worktree add -q ../side")
	r := &run{project: main.in("../side")}
	r.repo = r.open()
	r.repo.GuardMainCheckout(main.open(), filepath.Join(main.open().Top(), "todo"))
	var err error
	r.View, err = r.repo.BeginRun(t.Context(), false, changes.CreatorWorking)
	assert.NilError(t, err)
	main.sh(commitMine + "echo task >todo")
	assert.Assert(t, cmp.Len(r.turn("echo good >n").Stray, 0))

	assert.NilError(t, r.repo.BeginTurn(t.Context()))
	main.asAgent("echo stray >>a")
	assert.DeepEqual(t, r.look().Stray, []string{"a"})
	beside := main.begin(false)
	assert.Equal(t, beside.shown(), "a: +stray")

	assert.NilError(t, r.repo.BeginTurn(t.Context()))
	beside.turn("echo rightly >>a")
	assert.Assert(t, cmp.Len(r.look().Stray, 0))
}

func TestRejectedEditsFollowACommitIntoOtherWorktrees(t *testing.T) {
	t.Parallel()
	main := newProject(t, withRemote)
	main.begin(false).turn(rejected + "git commit -qam agent").reject()
	main.sh("git worktree add -q ../side")
	side := main.in("../side")
	r := side.begin(false)
	assert.Equal(t, r.shown(), "long: +rejected")
	r.approve()
	side.begin(false).turn("echo bad >n; git add n; git commit -qm agent").reject()
	main.sh("git merge -q side")
	assert.Equal(t, main.begin(false).shown(), "n: +bad")
}
