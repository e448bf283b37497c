//go:build slow

package changes_test

import (
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/changes"
)

const (
	withLong = committed + "seq -f 'old %g' 9 >long; git add long; git commit -qm long\n"
	asUser   = "unset GIT_REFLOG_ACTION\n"
	// listFiles prints every file with its content, whatever git thinks of it.
	listFiles = `files() { find . -name .git -prune -o -name .mam -prune -o "$@" | sort; }
		files -type l -exec readlink {} +; files -type f -exec cksum {} +; files -type f -perm -100 -print
		git status --porcelain`
)

// worked plays one turn of a creator, and returns the run's work.
func (p project) worked(script string) (*changes.Repo, changes.Work) {
	p.Helper()
	r := p.begin(false)
	work := changes.Work{Run: "r1", Start: r.Head, Local: changes.Local{Own: []string{"team"}, Backlog: "todo"}}
	r.turn(script)
	work.From, work.To = r.Base, r.Tree
	return r.repo, work
}

func (p project) park(repo *changes.Repo, work changes.Work) error {
	p.Helper()
	head, err := repo.Head(p.Context())
	assert.NilError(p, err)
	parking, err := repo.PlanParking(p.Context(), work, head)
	if err == nil {
		assert.NilError(p, parking.Save(p.Context()))
		assert.NilError(p, parking.TakeOut(p.Context()))
	}
	return err
}

func (p project) ignoreState() project {
	p.sh("mkdir -p .git/info .git/hooks; echo .mam >>.git/info/exclude")
	return p
}

func TestParkingTakesOutEveryKindOfEditAndBringsItBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, creator string }{
		"files":          {"", "echo new >>long; rm a; mkdir -p d/e; echo x >'d/e/*'; chmod +x src/b; ln -s long link"},
		"file to folder": {"", "rm a; mkdir a; echo x >a/x; rm -r src; echo x >src"},
		"user's edits":   {"echo mine >>a; git add a; echo more >>a; echo mine >u", "echo new >>a; echo new >>u"},
		"staged":         {"", "echo 1 >n; echo 1 >>a; git add -A; echo 2 >>a"},
		"commits":        {"echo t >team; echo t >todo", "echo 1 >n; git add -A; git commit -qm 1; echo 2 >>n"},
		"amended":        {"", "echo 1 >>a; git commit -qa --amend -m other"},
		"two lines":      {"", "echo 1 >>a; git commit -qam 'Add a\n- tests'"},
		"large":          {"", "head -c 9000000 /dev/zero >large"},
		"submodule":      {submodule, "echo new >>sub/c"},
		"uncovered":      {"echo .env >.gitignore; git add .; git commit -qm i; echo key >.env", ": >.gitignore"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withLong+c.before).ignoreState()
			before := p.sh(listFiles + "; git log --oneline")
			repo, work := p.worked(c.creator)
			for range 2 { // The second time is as after a crash.
				head, _ := repo.Head(t.Context())
				parking, err := repo.PlanParking(t.Context(), work, head)
				assert.NilError(t, err)
				assert.NilError(t, parking.Save(t.Context()))
				assert.NilError(t, parking.TakeOut(t.Context()))
				assert.Equal(t, p.sh(listFiles+"; git log --oneline"), before)
			}

			p.sh("rm -rf .mam .git/mam; git reflog expire --expire=now --all; git gc -q --prune=now")
			repo = p.open()
			base := p.snapshot(repo)
			for range 2 {
				conflicts, err := repo.Restore(t.Context(), changes.Parked("r1"), base)
				assert.NilError(t, err)
				assert.Equal(t, len(conflicts), 0)
				assert.Equal(t, p.snapshot(repo), work.To)
			}
		})
	}
}

func TestParkingKeepsWhatTheUserDidMeanwhile(t *testing.T) {
	t.Parallel()
	p := newProject(t, withLong).ignoreState()
	repo, work := p.worked("echo new >>long; echo 1 >n; git add n; git commit -qm agent\n" + asUser + commitMine)
	p.sh("echo mine >>long")
	untouched := p.sh(listFiles)
	assert.ErrorContains(t, p.park(repo, work), "overlap those of the run in long")
	assert.Equal(t, p.sh(listFiles), untouched)

	p.sh("{ echo mine; seq -f 'old %g' 9; echo new; } >long")
	assert.NilError(t, p.park(repo, work))
	assert.Equal(t, p.sh("git log --format=%s -2; git status --porcelain; sed -n '1p;$p' long"),
		"mine\nagent\n M long\nmine\nold 9\n")

	p.sh("echo theirs >>long")
	_, err := repo.Restore(t.Context(), changes.Parked("r1"), p.snapshot(repo))
	assert.ErrorContains(t, err, "overlaps uncommitted work in long")
	p.sh("git commit -qam theirs")
	conflicts, err := repo.Restore(t.Context(), changes.Parked("r1"), p.snapshot(repo))
	assert.NilError(t, err)
	assert.DeepEqual(t, conflicts, []string{"long"})
	assert.Check(t, cmp.Contains(p.sh("cat long"), "<<<<<<< this branch\ntheirs\n"))
}

func TestLongParkingTakesOnlyAgentsCommitsOffABranch(t *testing.T) {
	t.Parallel()
	const commit, rebase = "echo 1 >n; git add n; git commit -qm agent\n", "git pull -q --rebase"
	for name, c := range map[string]struct{ before, creator, want string }{
		"rebased":                {theyPush, commit + rebase, "t long"},
		"the user's is rebased":  {commitMine + theyPush, commit + rebase, "agent mine t long"},
		"amended and rebased":    {commitMine + theyPush, "git commit -q --amend -m new;" + rebase, "new t long"},
		"merged from a branch":   {"", "git switch -qc x;" + commit + "git switch -q main; git merge -q x", "long"},
		"left for an old branch": {"git switch -qc topic;" + commitMine, "git switch -q main", "long"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withRemote+c.before).ignoreState()
			assert.NilError(t, p.park(p.worked(c.creator)))
			assert.Equal(t, strings.Join(strings.Fields(p.sh("git log --format=%s main")), " "), c.want+" one")
		})
	}
}

func TestParkingLeavesNothingUntrackedThatOnlyTheRunIgnored(t *testing.T) {
	t.Parallel()
	p := newProject(t, withLong+"echo mine >my.log").ignoreState()
	assert.NilError(t, p.park(p.worked(`printf 'built/\n*.log\n' >.gitignore; mkdir -p pkg/built
		echo 1 >pkg/new; echo 1 >pkg/built/out; echo 1 >'a [1].log'`)))
	assert.Equal(t, p.sh("git status --porcelain; cat pkg/built/out my.log"), "?? my.log\n1\nmine\n")
}

func TestParkingLeavesWhatAnEarlierRunGotCommitted(t *testing.T) {
	t.Parallel()
	for _, clean := range []bool{false, true} {
		p := newProject(t, withLong).ignoreState()
		repo, _ := p.worked("echo early | tee n m >>long")
		assert.NilError(t, repo.EndRun(t.Context(), changes.NoRun))
		before := p.sh("git add -A; git commit -qm mine; echo own >skill; " + listFiles)
		script := "echo late | tee -a skill >>long"
		if clean {
			script += "; rm m"
		}
		repo, work := p.worked(script)
		work.Clean = clean
		assert.NilError(t, p.park(repo, work))
		assert.Equal(t, p.sh(listFiles), before)
	}
}

func TestRestoringOverwritesNothingThatGitIgnores(t *testing.T) {
	t.Parallel()
	for _, obstacle := range []string{"mkdir d; echo mine >d/n", "mkdir -p d/n; echo mine >d/n/x", "echo mine >d"} {
		p := newProject(t, withLong).ignoreState()
		repo, work := p.worked("mkdir d; echo new >d/n")
		assert.NilError(t, p.park(repo, work))
		untouched := p.sh("echo d >>.git/info/exclude; " + obstacle + "; " + listFiles)
		_, err := repo.Restore(t.Context(), changes.Parked("r1"), p.snapshot(repo))
		assert.ErrorContains(t, err, "overlaps uncommitted work in d/n")
		assert.Equal(t, p.sh(listFiles), untouched)
	}
}

func (p project) commit(repo *changes.Repo, work changes.Work) (string, error) {
	return repo.CommitApproved(p.Context(), changes.CommitRequest{
		Work: work, Branch: "main", Message: "#1 Do it", Reviewers: []string{"a", "b"}, Limit: time.Minute,
	})
}

func TestTheApprovedTreeIsCommittedOnce(t *testing.T) {
	t.Parallel()
	const commits = "echo 1 >n; git add -A; git commit -qm 1; echo 2 >>n; git commit -qam 2; echo 3 >>n\n"
	for name, c := range map[string]struct{ before, creator, log, status string }{
		"edits":           {withLong, "echo 1 >n; rm a; rm -r src; echo x >src", "long one", ""},
		"first commit":    {"git init -q -b main", "echo 1 >n", "", ""},
		"first by agent":  {"git init -q -b main", commits, "", ""},
		"folded":          {withLong + "echo t >team; echo t >todo", commits, "long one", "?? team\n?? todo\n"},
		"amended":         {withLong, "echo 1 >>a; git commit -qa --amend -m other", "long one", ""},
		"user's commit":   {withLong, commits + asUser + commitMine, "mine 2 1 long one", ""},
		"pushed":          {withRemote, commits + "git push -q", "2 1 long one", ""},
		"hidden edit":     {withLong + "git update-index --skip-worktree a; echo key >a", "echo 1 >n", "long one", ""},
		"submodule's pin": {withLong + submodule, "cd sub; echo 2 >c; git commit -qam 2", "sub long one", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.before).ignoreState()
			p.sh("git config commit.verbose true")
			assert.NilError(t, p.open().CheckClean(t.Context(), changes.Local{Own: []string{"team"}, Backlog: "todo"}))
			repo, work := p.worked(c.creator)
			for range 2 {
				commit, err := p.commit(repo, work)
				assert.NilError(t, err)
				assert.Equal(t, commit+"\n", p.sh("git rev-parse HEAD"))
			}
			assert.Equal(t, p.sh("git log -1 --format=%B"), "#1 Do it\n\nMAM-Run: r1\nMAM-Approved-Tree: "+
				p.sh("git rev-parse 'HEAD^{tree}'")+"MAM-Reviewers: a, b\n\n")
			earlier := strings.Fields(p.sh("git log --skip=1 --format=%s | cut -d' ' -f1"))
			assert.Equal(t, strings.Join(earlier, " "), c.log)
			assert.Equal(t, p.sh("git status --porcelain; git grep key HEAD || true"), c.status)
		})
	}
}

func TestNoHookGetsUnreviewedContentOntoTheBranch(t *testing.T) {
	t.Parallel()
	for hook, failure := range map[string]string{
		"echo tidy >n; git add n": "",
		"echo tidy >n":            "",
		"echo tidy >n; exit 1":    "",
		`git update-index --cacheinfo "100644,$(echo tidy | git hash-object -w --stdin),n"`: "",
		`echo "no from $MAM_COMMITTING_RUN"; exit 1`:                                        "no from r1",
	} {
		p := newProject(t, withLong).ignoreState()
		p.sh("cat >.git/hooks/pre-commit <<'END'\n#!/bin/sh\n" + hook + "\nEND\nchmod +x .git/hooks/pre-commit")
		repo, work := p.worked("echo 1 >n")
		commit, err := p.commit(repo, work)
		assert.Equal(t, commit+p.sh("git reflog -1 --format=%s"), "long\n", hook)
		if failure != "" {
			assert.ErrorContains(t, err, failure)
		} else {
			assert.NilError(t, err, hook)
			assert.Equal(t, p.sh("cat n"), "tidy\n", hook)
		}
	}
}

func TestWhatCannotBeCommittedIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, withLong+submodule).ignoreState()
	repo, work := p.worked("echo new >>sub/c")
	assert.ErrorContains(t, repo.CheckClean(t.Context(), work.Local), "uncommitted changes in sub/c")
	_, err := p.commit(repo, work)
	assert.ErrorContains(t, err, "cannot commit sub/c")
	p.sh("git switch -qc other")
	_, err = p.commit(repo, work)
	assert.ErrorContains(t, err, "began on main")
}
