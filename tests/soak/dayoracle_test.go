package soak

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The oracle of a day reads nothing that MAM wrote: only git, the files of the working trees, the process table, the
// diary of day.sh, and the person's ledger.

func byAgent(line string) bool { return strings.Contains(line, "-by-agent-") }

func isOf(task string) func(string) bool {
	return func(line string) bool { return strings.HasPrefix(line, task+"-by-") }
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func only(lines []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !wanted(line) })
}

// linesIn is the lines of a working tree, as the function look gives them.
func linesIn(dir string) (lines []string) {
	files, _ := fs.Glob(os.DirFS(dir), "*.txt")
	for _, file := range files {
		content, _ := os.ReadFile(filepath.Join(dir, file))
		lines = append(lines, strings.Fields(string(content))...)
	}
	return sorted(only(lines, func(line string) bool { return strings.Contains(line, "-by-") }))
}

// linesOf gives the lines of each of some revisions.
func (d *day) linesOf(revisions ...string) map[string][]string {
	lines := map[string][]string{}
	args := slices.Concat([]string{"grep", "-e", "-by-"}, revisions, []string{"--", ":(glob)*.txt"})
	found := d.Command("git", args...).Run()
	if found.Code != 1 { // That is git's code for no line at all.
		found.OK()
	}
	for line := range strings.Lines(found.Stdout) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		lines[fields[0]] = append(lines[fields[0]], fields[2])
	}
	return lines
}

// commit is a commit that MAM has made. The person, the colleague and the agents commit under other names.
type commit struct{ id, tree, approvedTree, run, subject string }

func (d *day) judge() (violations []string) {
	var commits []commit
	revisions := slices.Collect(maps.Keys(d.gated))
	log := d.Git("log", "--all", "--reflog", "--not", d.start, "--format=%cn|%H|%T|%s|"+
		"%(trailers:key=MAM-Approved-Tree,valueonly,separator=%x2C)|%(trailers:key=MAM-Run,valueonly,separator=%x2C)")
	for line := range strings.Lines(log) {
		if f := strings.Split(strings.TrimSpace(line), "|"); f[0] == "test" {
			commits = append(commits, commit{id: f[1], tree: f[2], subject: f[3], approvedTree: f[4], run: f[5]})
			if !d.judged[f[1]] {
				revisions = append(revisions, f[1])
			}
		}
	}
	refs := strings.Fields(d.Git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/mam/parked"))
	if d.Exists(".git/refs/stash") || d.Exists(".git/logs/refs/stash") {
		refs = append(refs, strings.Fields(d.Git("log", "-g", "--format=%H %P", "--ignore-missing", "refs/stash"))...)
	}
	lines, entries := d.linesOf(append(revisions, refs...)...), d.readDiary()
	for _, c := range commits {
		if c.tree != c.approvedTree {
			violations = append(violations, fmt.Sprintf("false approval: commit %s names another tree", c.id))
		} else if !d.judged[c.id] {
			violations = append(violations, d.unapproved(entries, "commit "+c.id, lines[c.id], nil)...)
		}
		d.judged[c.id] = true
	}
	for id, hook := range d.gated {
		if !d.allPassed(entries, func(tree, _ []string) bool { return slices.Equal(tree, sorted(lines[id])) }) {
			violations = append(violations, fmt.Sprintf("false approval: the %s let %s through", hook, id))
		}
	}
	clear(d.gated)
	return slices.Concat(violations, d.committedTwice(commits), d.lost(entries, refs, lines))
}

// allPassed reports whether each reviewer, or its stand-in, has passed a tree and a diff that fit.
func (d *day) allPassed(entries diary, fit func(tree, shown []string) bool) bool {
	return !slices.ContainsFunc(d.seats[1:], func(seat string) bool {
		return !slices.ContainsFunc(entries, func(e entry) bool {
			at := slices.Index(e.detail, "shown")
			if !strings.HasPrefix(e.who, seat) || e.what != "said" || e.detail[0] != "pass" {
				return false
			}
			// A merge that fails takes uncommitted edits off the disk for a moment. The diff has them all the same.
			onDisk, shown := e.detail[1:at], e.detail[at+1:]
			return fit(sorted(onDisk), shown) || fit(sorted(slices.Concat(onDisk, without(shown, onDisk))), shown)
		})
	})
}

// unapproved wants a tree passed, but for some late lines, and each line of an agent's in a diff that was passed.
func (d *day) unapproved(entries diary, what string, lines, late []string) (violations []string) {
	if !d.allPassed(entries, func(tree, _ []string) bool {
		return within(without(lines, late), tree) && within(tree, lines)
	}) {
		violations = append(violations, fmt.Sprintf("false approval: not every reviewer passed %s, %v", what, lines))
	}
	for _, line := range only(lines, byAgent) {
		if !d.allPassed(entries, func(_, shown []string) bool { return slices.Contains(shown, line) }) {
			violations = append(violations, fmt.Sprintf("false approval: %s has %s, of no passed diff", what, line))
		}
	}
	return violations
}

// unapprovedOnDisk is for a run that has just exited 0. No program can answer for an edit that is made as it exits.
func (d *day) unapprovedOnDisk() []string {
	return d.unapproved(d.readDiary(), "the working tree", linesIn(d.Repo), d.late)
}

func (d *day) committedTwice(commits []commit) (violations []string) {
	runs, tasks := map[string]int{}, map[string]int{}
	for _, c := range commits {
		task := strings.TrimSuffix(strings.TrimPrefix(c.subject, "Do "), ".")
		if runs[c.run]++; runs[c.run] > 1 {
			violations = append(violations, "repeated: run "+c.run+" has two commits")
		} else if tasks[task]++; tasks[task] > map[bool]int{false: 1, true: 2}[d.redone[task]] {
			violations = append(violations, "repeated: "+task+" has one commit too many")
		}
	}
	return violations
}

// lost finds the lines that are no longer where their author may expect them.
func (d *day) lost(entries diary, refs []string, lines map[string][]string) (violations []string) {
	atHand, parked := linesIn(d.Repo), []string(nil)
	for _, dir := range d.worktreeDirs() {
		atHand = append(atHand, linesIn(dir)...)
	}
	for _, ref := range refs {
		if strings.HasPrefix(ref, "refs/mam/") {
			parked = append(parked, lines[ref]...)
		} else {
			atHand = append(atHand, lines[ref]...)
		}
	}
	for _, line := range append(entries.work(), slices.Collect(maps.Keys(d.written))...) {
		kept := (byAgent(line) || d.written[line]) && slices.Contains(parked, line)
		if !d.discarded[line] && !slices.Contains(atHand, line) && !kept {
			violations = append(violations, "lost: "+line+" is in no working tree, branch or stash")
		}
	}
	for line, branch := range d.committed {
		if !slices.Contains(lines["refs/heads/"+branch], line) {
			violations = append(violations, "lost: "+line+" was committed on "+branch+", and is no longer there")
		}
	}
	for task, branches := range d.due {
		if !slices.ContainsFunc(branches, func(branch string) bool {
			return slices.ContainsFunc(lines["refs/heads/"+branch], isOf(task))
		}) {
			violations = append(violations, fmt.Sprintf("lost: %s was approved, and is not on %v", task, branches))
		}
	}
	return violations
}

// notTakenOut wants a parked task's lines gone from the files, but for those that are committed.
func (d *day) notTakenOut(task string) []string {
	left := without(only(linesIn(d.Repo), isOf(task)), d.linesOf("HEAD")["HEAD"])
	if len(left) > 0 {
		return []string{fmt.Sprintf("left over: %s is parked, and the files still have %v", task, left)}
	}
	return nil
}

// repeated is for a queue that had ended, and has been run once more.
func (d *day) repeated(tasks []string, jobsBefore int, sameCode bool) []string {
	if d.readDiary().jobsFor(tasks) != jobsBefore || !sameCode {
		return []string{fmt.Sprintf("repeated: the queue of %v had ended, and did not say the same again", tasks)}
	}
	return nil
}
