package backlog

import (
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

func TestLongAChangeThatTheUserHasCopiedCountsAsLanded(t *testing.T) {
	const pick = "git cherry-pick -x topic\n"
	const reword = "sed -i.b s/added/reworded/ list.txt; rm *.b; git commit -qam Reword\n"
	for _, c := range []struct {
		name, user string
		lands      bool
	}{
		{name: "cherry-picked", user: pick},
		{name: "squashed with other work", user: `git merge -q --squash topic
			sed -i.b s/one/first/ list.txt; rm *.b; git commit -qam Squash`},
		{name: "picked and reworded", user: pick + reword},
		{name: "picked, beside uncommitted work", user: pick + "echo mine >>README.md"},
		{name: "picked and reverted", user: pick + "git revert --no-edit HEAD", lands: true},
		{name: "picked and partly taken back", user: pick + "git rm -q a.txt; git commit -qm Remove", lands: true},
		{name: "picked in part", user: "git checkout topic a.txt; git commit -qm Part", lands: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.commitOwn("list.txt", "one\ntwo\nthree\nfour\n")
			w.maker.SetJobs(makerWith("echo added >>list.txt"))
			source := w.ends(0, "loop", "--worktree", "topic", "Make a.")
			w.Command("sh", "-ec", c.user).Run().OK()
			head, runs := w.Git("rev-parse", "HEAD"), len(w.runs())
			if c.lands {
				assert.Equal(t, w.ends(0, "land").Commit, w.Git("rev-parse", "HEAD"))
				assert.Equal(t, w.Git("diff", "topic", "HEAD"), "")
				return
			}
			w.Mam("land").Run().OK().Says("is already", "a copy of commit "+source.Commit[:12])
			assert.Equal(t, w.ends(0, "land", source.Run).Commit, source.Commit)
			w.Mam("land").Run().Exits(1).Says("yet to land")
			assert.Equal(t, w.Git("rev-parse", "HEAD"), head)
			assert.Equal(t, len(w.runs()), runs)
		})
	}
}

func TestLongALandingThatCannotMoveTheBranchLeavesNoFileBehind(t *testing.T) {
	w := newWorld(t)
	w.ends(0, "loop", "--worktree", "topic", "Make a.")
	w.Write("README.md", "mine\n")
	w.Write(".git/refs/heads/main.lock", "")
	w.Mam("land").Run().Exits(6).Says("cannot move the branch")
	w.wantStatus("M README.md")
	w.Must(os.Remove(w.Path(".git/refs/heads/main.lock")))
	w.Git("restore", "README.md")

	// This hook stands for a commit of the user's between git's writing of the files and its move of the branch.
	w.Write(".git/hooks/post-index-change", `#!/bin/sh
		[ -e a.txt ] || exit 0
		rm "$0"; echo mine >mine.txt; git add mine.txt; git commit -qm Mine mine.txt`)
	w.Must(os.Chmod(w.Path(".git/hooks/post-index-change"), 0o755))
	w.Mam("land").Run().Exits(6).Says("cannot move the branch")
	w.wantStatus("")
	w.ends(0, "land")
	assert.Equal(t, w.Git("show", "HEAD:mine.txt", "HEAD:a.txt"), "mine\ndraft a")
}
