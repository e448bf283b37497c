//go:build slow

package changes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/changes"
)

const nested = "git init -q in; echo one >in/c\n"

var edits = []struct{ name, before, edit, want string }{
	{"edit", committed, "echo two >a", "a"},
	{"touch", committed, "touch -t 200101010101 a", ""},
	{"the user's earlier edits", committed + "echo mine >a; echo mine >n", "echo two >src/b", "src/b"},
	{"second edit", committed + "echo six >a", "echo two >a", "a"},
	{"deletion", committed, "rm -r src", "src/b"},
	{"mode", committed, "chmod +x a", "a"},
	{"link", committed + "ln -s a l", "rm l; ln -s src l", "l"},
	{"file to folder", committed, "rm a; mkdir a; echo two >a/x", "a a/x"},
	{"file to repository", committed, "rm a; git init -q a; echo two >a/x", "a a/x"},
	{"file to pipe", committed, "rm a; mkfifo a", "a"},
	{"folder to link", committed, "mv src z; ln -s z src; echo two >z/b", "src src/b z/b"},
	{"odd names", committed, `echo two >-x; echo two >':(top)*'; echo two >"$(printf 'a\n가')"`, "-x :(top)* a\n가"},
	{"intent to add", committed, "echo two >n; git add -N n", "n"},
	{"merge conflict", committed + "git checkout -qb b; echo b >a; git commit -qam b;" +
		"git checkout -q main; echo m >a; git commit -qam m",
		"git merge b || echo two >a", "a"},
	{"no commits", "git init -q", "echo two >n", "n"},
	{"first commit", "git init -q; echo one >a; git add a", "echo two >n; git add n; git commit -qm one", "n"},
	{"sha256", "git init -q --object-format=sha256; echo one >a; git add a", "echo two >a", "a"},
	{"large index", committed + `git ls-files -s a |
		awk '{ for (i = 0; i < 5000; i++) printf "%s %s\t%0200d\n", $1, $2, i }' |
		git update-index --index-info`, "echo two >a; echo two >n", "a n"},
	{"split index", committed + "git config core.splitIndex true; git update-index --split-index", "echo two >a", "a"},

	{"ignored", committed + "echo '*.log' >.gitignore", "echo two >x.log", ""},
	{"sandbox placeholders", committed, "mkdir .claude; touch .bashrc .claude/hooks; chmod 444 .bashrc .claude/*", ""},
	{"like placeholders", committed, "touch e t; echo two >r; git add t; chmod 444 r t", "e r t"},
	{"ignored but tracked", committed + "echo a >.gitignore", "echo two >a", "a"},
	{"ignored but added", committed + "echo n >.gitignore", "echo two >n; git add -f n", "n"},
	{"own folders", committed + "echo '!.mam' >.gitignore",
		"for d in .mam .agents/reports src/.mam; do mkdir -p $d; echo x >$d/f; done", ""},
	{"tracked reports", committed + "mkdir -p .agents/reports; echo one >.agents/reports/r; git add .",
		"echo two >.agents/reports/r", ""},
	{"like own folders", committed, "mkdir -p x.mam .agents/skills; echo two >x.mam/f; echo two >.agents/skills/f;" +
		"git add x.mam", ".agents/skills/f x.mam/f"},
	{"assume-unchanged", committed + "git update-index --assume-unchanged a src/b", "echo two >a; rm src/b", "a src/b"},
	{"skip-worktree", committed + "git update-index --skip-worktree a src/b", "echo two >a; rm src/b", "a src/b"},
	{"sparse checkout", committed, "git sparse-checkout set --sparse-index other; echo two >a", "a"},
	{"ignoreStat", "git init -q; git config core.ignoreStat true; echo one >a; git add a", "echo two >a", "a"},
	{"lying file monitor", committed + `printf '#!/bin/sh\nprintf "t\\\\0"' >../m; chmod +x ../m
		git config core.fsmonitor ../m; git status; git status`,
		"echo two >a", "a"},
	{"hook", committed + `printf '#!/bin/sh\necho ran >hooked' >.git/hooks/post-index-change; chmod +x .git/hooks/*`,
		"echo two >a", "a"},
	{"same size and second, seen later", committed + "touch -t 200101010101 a; git add a; touch -r a .git/index",
		"echo two >a; touch -r .git/index a", "a"},

	{"submodule", committed + submodule, "echo two >sub/c; echo two >sub/n", "sub/c sub/n"},
	{"commit in a submodule", committed + submodule + "git config submodule.sub.ignore all",
		"cd sub; echo two >c; git commit -qam two", "sub/c"},
	{"submodule not checked out", committed + submodule + "git submodule -q deinit sub",
		"echo two >sub/n", "sub sub/n"},
	{"nested repository without commits", committed + nested, "echo two >in/c", "in/c"},
	{"nested repository with commits", committed + nested + "cd in; git add c; git commit -qm one",
		"echo two >in/c", "in/c"},
	{"nested repository, staged", committed + nested + "(cd in; git add c; git commit -qm one); git add in",
		"echo two >in/c", "in/c"},
	{"nested repository deleted", committed + nested + "cd in; git add c; git commit -qm one", "rm -rf in", "in/c"},
	{"nested twice", committed + nested + "git init -q in/in", "echo two >in/in/n", "in/in/n"},
	{"empty nested repository", committed, "git init -q in", ""},
}

func TestSnapshotsSeeExactlyWhatChanged(t *testing.T) {
	t.Parallel()
	for _, c := range edits {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.before)
			repo := p.open()
			base := p.snapshot(repo)
			p.sh(c.edit)
			state := p.gitState()
			now := p.snapshot(repo)
			assert.Equal(t, p.files(repo, base, now), c.want)
			assert.Equal(t, p.diff(repo, base, now) == "", c.want == "")
			assert.Equal(t, p.snapshot(p.open()), now, "another process must get the same snapshot")
			assert.Equal(t, p.gitState(), state)
		})
	}
}

func TestANewFileShowsUntrackedStagedAndCommitted(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed)
	repo := p.open()
	base := p.snapshot(repo)
	for _, step := range []string{"echo new >n", "git add n", "git commit -qm two"} {
		p.sh(step)
		assert.Assert(t, strings.Contains(p.diff(repo, base, p.snapshot(repo)), "+new\n"), step)
	}
}

func TestRapidEditsOfOneSizeAreAllSeen(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed)
	repo := p.open()
	trees := map[string]bool{p.snapshot(repo): true}
	for _, content := range []string{"aaa\n", "bbb\n", "ccc\n", "aaa\n", "one\n"} {
		assert.NilError(t, os.WriteFile(filepath.Join(p.dir, "a"), []byte(content), 0o600))
		trees[p.snapshot(repo)] = true
	}
	assert.Equal(t, len(trees), 4)
}

func TestExcludeSparesOnlyUntrackedFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+nested)
	repo := p.in("src").open("b", "*.out", "build/x", "./here", "in/tmp/")
	base := p.snapshot(repo)
	p.sh("mkdir src/build in/tmp")
	p.sh("for f in here src/here src/b c.out in/c.out in/tmp/x src/build/x src/build/y; do echo two >$f; done")
	assert.Equal(t, p.files(repo, base, p.snapshot(repo)), "here src/b src/build/y")
}

func TestLinkedWorktree(t *testing.T) {
	t.Parallel()
	main := newProject(t, committed+"git worktree add -q .mam/w")
	p := main.in(".mam/w")
	repo := p.open()
	base, mainBase := p.snapshot(repo), main.snapshot(main.open())
	p.sh("echo two >n; git add n; git commit -qm two; echo two >src/b")
	assert.Equal(t, p.files(repo, base, p.snapshot(repo)), "n src/b")
	assert.Equal(t, main.snapshot(main.open()), mainBase)
}

func TestSnapshotsSurviveGarbageCollection(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+"echo stashed >src/b; git stash -q; git stash apply -q;"+
		"echo staged >a; git add a; echo untracked >n")
	base := p.snapshot(p.open())
	p.sh("git stash drop -q; git reset -q --hard; rm n; git reflog expire --expire=now --all; git gc -q --prune=now")
	repo := p.open()
	diff := p.diff(repo, base, p.snapshot(repo))
	for _, line := range []string{"-stashed\n", "-staged\n", "-untracked\n"} {
		assert.Check(t, strings.Contains(diff, line), diff)
	}
}

func TestAHooksEnvironmentIsIgnored(t *testing.T) {
	other, p := newProject(t, committed), newProject(t, committed)
	state := other.gitState()
	t.Setenv("GIT_DIR", other.in(".git").dir)
	t.Setenv("GIT_WORK_TREE", other.dir)
	t.Setenv("GIT_INDEX_FILE", other.in(".git/index").dir)
	repo := p.open()
	base := p.snapshot(repo)
	p.sh("echo two >a")
	assert.Equal(t, p.files(repo, base, p.snapshot(repo)), "a")
	assert.Equal(t, other.gitState(), state)
}

func TestAKilledGitLeavesNoLock(t *testing.T) {
	t.Parallel()
	// The filter runs while git holds the lock of its index.
	p := newProject(t, committed+`echo 'n filter=die' >.gitattributes; echo two >n
		git config filter.die.clean 'kill -KILL $PPID'`)
	repo := p.open()
	_, err := repo.Snapshot(t.Context())
	assert.ErrorContains(t, err, "killed")
	p.sh("git config --unset filter.die.clean")
	p.sh("cd .mam/snapshots/*/drafts; mkdir 1; touch 1/index.lock; touch -t 200101010101 1")
	p.snapshot(p.open())
	assert.Equal(t, p.sh("find . -name '*.lock'"), "")
}

func TestDraftOfAnOldIndexOutlastsAnotherProcessOpening(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed)
	p.open()
	p.sh("cd .mam/snapshots/*/drafts; touch -t 200101010101 copy")
	p.open()
	assert.Equal(t, p.sh("ls .mam/snapshots/*/drafts"), "copy\n")
}

func TestConcurrentSnapshotsAgree(t *testing.T) {
	t.Parallel()
	p := newProject(t, committed+nested+"echo two >a; git add a; echo two >n; touch .git/index.lock")
	trees := make([]string, 8)
	var group errgroup.Group
	for i := range trees {
		group.Go(func() error {
			repo, err := changes.Open(t.Context(), p.dir, p.in(".mam").dir, nil)
			if err == nil {
				trees[i], err = repo.Snapshot(t.Context())
			}
			return err
		})
	}
	assert.NilError(t, group.Wait())
	for _, tree := range trees {
		assert.Equal(t, tree, trees[0])
	}
}

func TestOpenRefusals(t *testing.T) {
	t.Parallel()
	for script, cause := range map[string]string{
		"mkdir p": "run `git init` there",
		"git init -q; echo '*' >.gitignore; mkdir p": "is ignored by",
		"git init -q --bare p":                       "as a git working tree",
	} {
		p := newProject(t, script)
		_, err := changes.Open(t.Context(), p.in("p").dir, p.in("state").dir, nil)
		assert.ErrorContains(t, err, cause)
		p.sh("test ! -e state")
	}
}

func BenchmarkSnapshotOf100000Files(b *testing.B) {
	p := newProject(b, `git init -q
		for d in $(seq 1000); do mkdir $d; for f in $(seq 100); do echo $d.$f >$d/$f; done; done
		git -c core.bigFileThreshold=1 add .; git -c gc.auto=0 commit -qm one
		sleep 1; git status; echo two >1/1; echo two >n`)
	b.Run("git status", func(b *testing.B) {
		for b.Loop() {
			p.sh("git status")
		}
	})
	b.Run("new tree", func(b *testing.B) {
		for b.Loop() {
			p.snapshot(p.open())
		}
	})
	repo := p.open()
	p.snapshot(repo)
	b.Run("same tree", func(b *testing.B) {
		for b.Loop() {
			p.snapshot(repo)
		}
	})
}
