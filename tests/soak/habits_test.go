package soak

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/tests/rig"
)

// habit is something that the person does with git. It may fail, as when another git holds the index.
type habit struct {
	name string
	do   func(d *day)
}

var (
	editOwn   = habit{"edit", func(d *day) { d.edit(d.next("mine") + ".txt") }}
	editShare = habit{"edit a file that agents edit", func(d *day) { d.edit("shared.txt") }}
	commitOwn = habit{"commit one file", (*day).commitOwn}
	commitAll = habit{"commit everything", (*day).commitAll}
	stash     = habit{"stash", func(d *day) { d.git("stash", "-u") }}
	pop       = habit{"stash pop", (*day).pop}
	pull      = habit{"pull", func(d *day) { d.pull("--no-rebase") }}
	rebase    = habit{"pull --rebase", func(d *day) { d.pull("--rebase") }}
	branch    = habit{"switch to a new branch", func(d *day) { d.switchTo("-c", d.next("topic")) }}
	back      = habit{"switch to main", func(d *day) { d.switchTo("main") }}
	clean     = habit{"git clean -xdf", (*day).clean}
	collect   = habit{"git gc", func(d *day) { d.git("gc", "-q", "--prune=now") }}
	prune     = habit{"mam prune", func(d *day) { d.Mam("prune", "--older-than", "0").Run().OK() }}

	habitsDuring  = []habit{editOwn, editOwn, commitOwn, commitOwn, pull, branch}
	habitsPaused  = []habit{editOwn, commitOwn, commitAll, stash, pull, prune}
	habitsBetween = []habit{
		editOwn, editShare, commitOwn, commitAll, commitAll, stash, pop, pop, pull, rebase, branch, back, clean,
		collect, prune,
	}
)

// habit is for the time between two pieces of work.
func (d *day) habit(habits []habit) {
	d.watched = false
	for range d.random.IntN(3) {
		d.indulge("between runs", pick(d.random, habits...))
	}
}

// pauseWith has a habit between two tries. After a strike the agents may still be at work, and then git itself could
// lose their edits.
func (d *day) pauseWith(habits ...habit) func(ending) {
	return func(last ending) {
		if !d.calm && !last.struck && last.code != 6 && d.chance(3) {
			d.indulge("before a resume", pick(d.random, habits...))
		}
	}
}

func (d *day) indulge(when string, h habit) {
	d.tally.Add("Habits "+when, h.name)
	d.tell("%s: %s", when, h.name)
	h.do(d)
}

// gitCommand is the person's git, which commits under a name of its own and resolves a conflict by keeping both sides.
func (d *day) gitCommand(args ...string) *rig.Command {
	return d.Command("git", append([]string{"-c", "core.attributesFile=" + d.Dir + "/attributes"}, args...)...).
		With("GIT_COMMITTER_NAME=person", "GIT_EDITOR=true")
}

func (d *day) git(args ...string) bool {
	ended := d.gitCommand(args...).Run()
	if ended.Code != 0 {
		d.tell("    git %q: %s%s", args, ended.Stdout, ended.Stderr)
	}
	return ended.Code == 0
}

func (d *day) edit(file string) string {
	line := d.next("line-by-person")
	out, err := os.OpenFile(d.Path(file), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	d.Must(err)
	defer out.Close()
	_, err = fmt.Fprintln(out, line)
	d.Must(err)
	d.tell("    %s in %s", line, file)
	d.written[line], d.late = d.watched, append(d.late, line)
	return line
}

func (d *day) commitOwn() {
	file := d.next("mine") + ".txt"
	if line := d.edit(file); d.git("add", file) && d.git("commit", "-q", "--no-verify", "-m", "Mine", file) {
		d.committed[line] = d.branch
	}
}

func (d *day) commitAll() {
	_ = d.git("add", "-A") && d.git("commit", "-q", "--no-verify", "-m", "All")
}

// pop keeps a stash that does not apply, and marks what git has left unmerged as resolved.
func (d *day) pop() {
	if !d.git("stash", "pop", "-q") {
		d.git("add", "-A")
	}
}

// pull brings one new commit of a colleague's.
func (d *day) pull(how string) {
	line, parent := d.next("line-by-colleague"), d.start
	if d.pulled {
		parent = "refs/heads/theirs^0"
	}
	d.Command("git", "fast-import", "--quiet").In(d.Dir + "/origin.git").Input(fmt.Sprintf(
		"commit refs/heads/theirs\ncommitter colleague <> 1700000000 +0000\ndata 6\nTheirs\nfrom %s\n"+
			"M 644 inline %s.txt\ndata %d\n%[2]s\n", parent, line, len(line)+1)).Run().OK()
	d.pulled, d.late = true, append(d.late, line)
	if d.git("pull", "-q", how, "--no-verify", "origin", "theirs") {
		d.committed[line] = d.branch
	} else if d.Exists(".git/MERGE_HEAD") {
		d.Until("the merge is given up", func() bool { return d.git("merge", "--quit") })
	} else if d.Exists(".git/rebase-merge") {
		d.git("rebase", "--abort")
	}
}

func (d *day) switchTo(args ...string) {
	if d.git(append([]string{"switch", "-q"}, args...)...) {
		d.branch = args[len(args)-1]
		d.visited = append(d.visited, d.branch)
	}
}

// clean removes MAM's state too. What else it removes, the person has thrown away.
func (d *day) clean() {
	d.object(d.judge())
	before := linesIn(d.Repo)
	d.deadPanes = d.deadPanes || slices.ContainsFunc(d.census(), inhabitant.isDeadPane)
	d.git("clean", "-qxdf")
	after := linesIn(d.Repo)
	for _, line := range before {
		if !slices.Contains(after, line) {
			d.discarded[line] = true
		}
	}
	if d.installed {
		d.Mam("install", d.Repo).Run().OK()
	}
	up := d.Mam("up").Run()
	d.tell("    mam up: %d %s", up.Code, strings.TrimSpace(up.Stderr))
}
