//go:build slow

package changes_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestLongRejectedEditsAreInTheNextBase(t *testing.T) {
	t.Parallel()
	const still, commit = "long: +rejected", "git commit -qam agent\n"
	for _, c := range []struct{ name, creator, user, want string }{
		{"nothing happens", rejected, "", still},
		{"the user commits another file", rejected, commitMine, still},
		{"the user edits another file", rejected, "echo mine >a", still},
		{"the user commits everything", rejected, "echo mine >>long; git commit -qam mine", still},
		{"the creator commits", rejected + commit, commitMine, still},
		{"amend and gc", rejected + commit, `echo mine >>long; git commit -qam mine --amend
			git reflog expire --expire=now --all; git gc -q --prune=now`, still},
		{"git clean", rejected, "git clean -qxdf; echo mine >>long", still},
		{"pull with rebase", rejected + commit, theyPush + "git pull -q --rebase", still},
		{"pull with autostash", rejected, theyPush + "git pull -q --rebase --autostash", still},
		{"new branch", rejected, "git switch -qc topic;" + commitMine, still},
		{"rename", rejected, "git mv long moved; git commit -qam move", "moved: +rejected"},
		{"moved and indented", rejected, "{ echo '  rejected'; git show HEAD:long; } >long", "long: +  rejected"},
		{"reworded on disk", rejected, "{ git show HEAD:long; echo 'rejected; sic'; } >long", "long: +rejected; sic"},
		{"partly taken back", "echo bad >>a; printf 'bad\\nworse\\n' >>long",
			"git checkout a; sed -i.b /bad/d long; rm *.b", "long: +worse"},
		{"deleted lines", "sed -i.b /5/d long; rm *.b", "echo mine >>long; git commit -qam mine", "long: -old 5"},
		{"deleted file", "rm a", "git commit -qam mine", "a: -one"},
		{"new file", "echo rejected >n", "echo mine >>n; git add n; git commit -qm mine", "n: +rejected"},
		{"odd name", `echo rejected >"$(printf 'n\tn')"; printf '\0' >bin`, commitMine, "bin: "},
		{"mode", "chmod +x a", "echo mine >>a", "a:"},
		{"discarded", rejected, "git checkout -q .", ""},
		{"discarded and rewritten", rejected, "git checkout -q .; echo mine >>long; git commit -qam mine", ""},
		{"replaced, discarded, rewritten", "echo bad >a", "echo mine >a; git commit -qam mine", ""},
		{"a rename discarded", "git mv long moved", "git reset -q --hard", ""},
		{"left on a branch", "git switch -qc topic;" + rejected + commit, "git switch -q main", ""},
		{"merged from an unseen branch", "git switch -qc topic;" + rejected + commit + "git switch -q main",
			"git merge -q topic", still},
		{"reset to a middle commit", rejected + commit + "git checkout -q HEAD^ long;" + commit,
			"git reset -q --hard HEAD^", still},
		{"stashed by the creator", rejected + "echo bad >n; git stash -qu -- long n",
			"git stash pop -q", still + " n: +bad"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withRemote+"echo .mam >.git/info/exclude")
			p.begin(false).turn(c.creator).reject()
			p.sh(c.user)
			next := p.begin(false)
			if c.name == "odd name" {
				assert.DeepEqual(t, next.Unapproved, []string{"bin", "n\tn"})
			} else {
				assert.Equal(t, next.shown(), c.want)
			}
			next.approve()
			assert.Equal(t, p.begin(false).shown(), "")
		})
	}
}

func TestLongChangesFromOutsideARunMoveItsBase(t *testing.T) {
	t.Parallel()
	const pull = theyPush + "git pull -q --rebase --autostash\n"
	for _, c := range []struct {
		name, creator, user string
		working             bool
		want                string
	}{
		{name: "a commit during review", user: commitMine},
		{name: "a commit of everything during review", user: "echo mine >>long; git commit -qam mine"},
		{name: "a pull during review", user: pull},
		{name: "a soft reset during review", user: "git reset -q --soft HEAD^"},
		{name: "a switch during review", user: "git switch -qc topic;" + commitMine},
		{name: "an edit during review", user: "echo late >n", want: " n: +late"},
		{name: "a pull while the creator works", user: pull, working: true},
		{name: "a pull after the reflog has expired", user: pull, working: true},
		{name: "a commit while the creator works", user: commitMine, working: true, want: " c: +mine"},
		{name: "the creator pulls", creator: "git commit -qam agent;" + pull},
		{name: "the creator pushes and pulls", want: " n: +bad",
			creator: "echo bad >n; git add n; git commit -qm n; git push -q; git pull -q"},
		{name: "the creator pushes and pulls a message with no blank line", want: " n: +bad",
			creator: "echo bad >n; git add n; git commit -qm 'Add: n\n- tests'; git push -q; git pull -q"},
		{name: "the creator pushes and pulls its work from another worktree", want: " n: +bad",
			creator: `git worktree add -q ../w -b side; (cd ../w; echo bad >n; git add n; git commit -qm n)
				git merge -q side; git push -q; git pull -q`},
		{name: "the creator pulls from a clone of its own", want: " n: +bad",
			creator: "git clone -q . ../w; (cd ../w; echo bad >n; git add n; git commit -qm n); git pull -q ../w"},
		{name: "the creator has its branch squashed, and pulls", want: " n: +bad",
			creator: `git switch -qc fix; echo bad >n; git add n; git commit -qm n; git push -q origin fix
				(cd ../other; git fetch -q; git merge -q --squash origin/fix; git commit -qm squashed; git push -q)
				git switch -q main; git pull -q`},
		{name: "the creator rebases a branch that has no upstream",
			creator: "(cd ../other; git push -q origin HEAD:aaa);" + theyPush +
				"git switch -qc fix; git fetch -q; git rebase -q --autostash origin/main"},
		{name: "the creator goes back", creator: "git rm -q a; git commit -qm gone", want: " a: -one"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withRemote+"echo earlier >src/b")
			if strings.Contains(c.name, "expired") {
				p.sh("git reflog expire --expire=now --all")
			}
			r := p.begin(false).turn(rejected)
			if c.working || c.creator != "" {
				assert.NilError(t, r.repo.BeginTurn(t.Context()))
			}
			p.asAgent(c.creator)
			p.sh(c.user)
			r.look()
			assert.Equal(t, strings.TrimSpace(strings.Replace(" "+r.shown(), " long: +rejected", "", 1)),
				strings.TrimSpace(c.want))
			assert.Assert(t, cmp.Contains(r.shown(), "long: +rejected"))
		})
	}
}

func TestLongAKilledRunsEditsAreInTheNextBase(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]string{"reflog": "true", "no reflog": "false"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withRemote+"echo earlier >>long; git config core.logAllRefUpdates "+setting)
			if setting == "false" {
				p.sh("rm -r .git/logs")
			}
			p.begin(false)
			p.asAgent(rejected + "git commit -qam agent; echo bad >>a")
			p.sh("git clean -qxdf")
			if setting == "false" {
				p.wantRefusal("long")
				return
			}
			p.sh(theyPush + "git pull -q --rebase --autostash")
			assert.Equal(t, p.begin(false).shown(), "a: +bad long: +rejected")
		})
	}
}

func TestLongWhatCannotBeToldApartIsRefused(t *testing.T) {
	t.Parallel()
	reworded := func(p project) {
		p.begin(false).turn(rejected).reject()
		p.sh("{ git show HEAD:long; echo 'rejected; sic'; } >long; git commit -qam mine")
	}
	killed := func(p project) {
		p.begin(false)
		p.sh(rejected + "git commit -qam 'Whose?'")
	}
	for name, prepare := range map[string]func(project){"reworded": reworded, "killed": killed} {
		t.Run(name+", then reviewed", func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withRemote)
			prepare(p)
			p.wantRefusal("in long")
			p.wantRefusal("--fresh")
			r := p.review("")
			assert.Assert(t, cmp.Contains(r.shown(), "long: +rejected"))
			assert.NilError(t, r.repo.Approve(t.Context(), r.Tree))
			assert.Equal(t, p.begin(false).shown(), "")
		})
		t.Run(name+", then waived", func(t *testing.T) {
			t.Parallel()
			p := newProject(t, withRemote)
			prepare(p)
			r := p.begin(true)
			assert.DeepEqual(t, r.Waived, []string{"long"})
			assert.Equal(t, r.shown(), "")
			r.reject()
			assert.Equal(t, p.begin(false).shown(), "")
		})
	}
}

func TestLongARejectedReturnToAnApprovedTreeIsInTheNextBase(t *testing.T) {
	t.Parallel()
	p := newProject(t, withRemote+"echo .mam >.git/info/exclude")
	p.begin(false).turn(rejected).approve()
	p.sh("git checkout -q long")
	p.begin(false).turn(rejected).reject()
	assert.Equal(t, p.begin(false).shown(), "long: +rejected")
}
