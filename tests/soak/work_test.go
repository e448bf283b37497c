package soak

import (
	"slices"
	"strings"

	"multi-agent-mux/tests/rig"
)

type kindOfWork struct {
	name string
	do   func(*day)
}

var kindsOfWork = []kindOfWork{
	{"loop", (*day).plainLoop}, {"commit", (*day).committingLoop}, {"commit", (*day).committingLoop},
	{"undo", (*day).undoneLoop}, {"queue", (*day).queue}, {"worktrees", (*day).worktrees}, {"hooks", (*day).hooks},
}

// loop takes a task to its approval, or a hopeless one to its rejection.
func (d *day) loop(task string, hopeless bool, flags ...string) *errand {
	e := &errand{steps: 120, habits: habitsDuring, pause: d.pauseWith(habitsPaused...)}
	if slices.Contains(flags, "--commit") {
		e.steps = 210
	}
	e.command = func(last ending) *rig.Command {
		run := last.listed
		if last.tries > 0 && run.Run == "" {
			run = d.runOf(task)
		}
		switch {
		case run.Outcome == "approved" && !run.Parked, run.Outcome == "rejected" && hopeless:
			e.last.listed = run
			return nil
		case strings.HasPrefix(run.Next, "mam loop --resume"):
			return d.Mam(append(strings.Fields(run.Next)[1:], "--json", "--note", "Go on.")...)
		}
		return d.Mam(slices.Concat([]string{"loop", "--json"}, flags, []string{wording(task)})...)
	}
	return e
}

// plainLoop leaves its edits in the tree, approved or not, for the person's habits to find.
func (d *day) plainLoop() {
	hopeless := d.chance(2)
	e := d.loop(d.newTask("loop in a day", hopeless), hopeless)
	if d.seeTo(e); !hopeless {
		d.object(d.unapprovedOnDisk())
	}
	d.settle(e.last)
}

func (d *day) committingLoop() {
	d.tidy()
	task := d.newTask("loop --commit", false)
	e := d.loop(task, false, "--commit")
	d.seeTo(e)
	d.due[task] = d.visited
	d.settle(e.last)
}

// tidy is what a person mostly remembers to do before a run that needs a clean tree.
func (d *day) tidy() {
	if d.calm || !d.chance(4) {
		d.commitAll()
	}
}

// settle wants no agent left that was started for one run, unless a strike has kept that run from tidying up.
func (d *day) settle(last ending) {
	if last.code != -1 && !last.struck {
		d.object(d.strayAgents(""))
	}
}

// undoneLoop parks a run that was rejected, approved or cut short, and may bring it back after other work.
func (d *day) undoneLoop() {
	flags, hopeless := pick(d.random, nil, []string{"--commit"}), !d.chance(4)
	if !hopeless {
		flags = nil
	} else if flags != nil {
		d.tidy()
	}
	task := d.newTask("loop that is undone", hopeless)
	e := d.loop(task, hopeless, append(flags, "--max-loop", "1")...)
	if goOn := e.command; !d.calm && d.chance(2) {
		e.command = func(last ending) *rig.Command {
			if last.struck && d.runOf(task).Run != "" {
				return nil
			}
			return goOn(last)
		}
	}
	e.pause = nil
	d.seeTo(e)
	run := d.runOf(task).Run
	if !d.calm && d.chance(3) {
		d.watched = e.last.struck
		d.indulge("before an undo", pick(d.random, editOwn, commitOwn))
	}
	undo := &errand{steps: 75, command: func(last ending) *rig.Command {
		if last.ok() || strings.Contains(last.said, "git revert") {
			return nil
		}
		return d.Mam("undo", "--json", run)
	}}
	if d.seeTo(undo); !undo.last.ok() {
		return
	}
	d.object(d.notTakenOut(task))
	d.object(d.judge())
	d.settle(undo.last)
	if d.chance(2) {
		d.habit(habitsBetween)
		d.bringBack(task, run, flags != nil)
	}
}

// bringBack resumes a parked run until it is approved.
func (d *day) bringBack(task, run string, commits bool) {
	d.cast(task, false)
	d.count("parked run that is brought back")
	if d.runOf(task).Run != run {
		d.t.Fatalf("lost: `mam runs` no longer has the parked run %s", run)
	}
	d.redone[task] = true
	e := d.loop(task, false)
	e.steps, e.last.tries, e.pause = 400, 1, nil
	if d.seeTo(e); commits {
		d.due[task] = d.visited
	} else {
		d.object(d.unapprovedOnDisk())
	}
	d.settle(e.last)
}

// queue works through a backlog, and is then given the same backlog once more.
func (d *day) queue() {
	flags, worktree := pick(d.random, nil, []string{"--keep-context"}), ""
	e := &errand{habits: habitsDuring, pause: d.pauseWith(editOwn, commitOwn, pull, prune, clean)}
	if d.chance(4) {
		worktree = d.next("night")
		flags, e.pause = append(flags, "--worktree", worktree), nil
	} else {
		d.tidy()
	}
	var backlog string
	var tasks []string
	for range pick(d.random, 2, 2, 3) {
		hopeless := worktree == "" && d.chance(3)
		task := d.newTask("task of a queue", hopeless)
		backlog, tasks, e.steps = backlog+"- "+wording(task)+"\n", append(tasks, task), e.steps+200
	}
	file := d.Dir + "/" + d.next("backlog") + ".md"
	d.Write(file, backlog)
	args := append([]string{"queue", file, "--json"}, flags...)
	e.command = func(last ending) *rig.Command {
		if last.ok() || last.Outcome == "rejected" {
			return nil
		}
		return d.Mam(args...)
	}
	d.seeTo(e)
	d.settle(e.last)
	if worktree != "" {
		d.landQueue(worktree, tasks, e.last.ok())
		return
	}
	for i, task := range tasks { // Trouble may have parked any task.
		if e.last.ok() || e.last.Tasks[i].Commit != "" {
			d.due[task] = d.visited
		} else {
			d.object(d.notTakenOut(task))
		}
	}
	if d.watched = false; d.calm || d.chance(2) {
		d.indulge("after a queue", pick(d.random, clean, clean, prune))
	}
	asked := d.readDiary().jobsFor(tasks)
	again := d.Mam(args...).Run()
	d.tell("once more: %s", again)
	d.object(d.repeated(tasks, asked, again.Code == e.last.code))
}

// landQueue first has the tasks approved that trouble has parked.
func (d *day) landQueue(from string, tasks []string, allApproved bool) {
	last := tasks[len(tasks)-1]
	for _, task := range tasks {
		if !allApproved && d.runOf(task).Parked {
			e := d.loop(task, false)
			e.last.tries, e.pause, d.redone[task], last = 1, nil, true, task
			d.seeTo(e)
		}
	}
	d.land(from, last, tasks...)
	d.pruneWorktrees()
}

// worktrees has two runs go on side by side, at times beside a third in the main tree, and lands both.
func (d *day) worktrees() {
	var errands []*errand
	var tasks []string
	for range 2 {
		task := d.newTask("loop --worktree, beside another", false)
		e := d.loop(task, false, "--worktree", "side-"+task)
		e.steps, e.pause = 250, nil
		errands, tasks = append(errands, e), append(tasks, task)
	}
	if d.chance(4) {
		d.tidy()
		errands = append(errands, d.loop(d.newTask("loop --commit, beside worktree runs", false), false, "--commit"))
		errands[2].pause = nil
	}
	d.seeTo(slices.Clone(errands)...)
	for _, task := range tasks {
		d.due[task] = []string{"side-" + task}
	}
	d.object(d.judge())
	for _, task := range tasks {
		d.land("side-"+task, task, task)
	}
	d.pruneWorktrees()
}

// land brings the run of a task from its branch onto the person's, which must then have the work of all the tasks.
func (d *day) land(from, task string, tasks ...string) {
	run := d.runOf(task).Run
	d.cast(task, false)
	d.redone[task] = true
	d.count("landing")
	// A landing that only moves the branch on has few steps.
	e := &errand{steps: pick(d.random, 15, 200, 200), habits: habitsDuring, command: func(last ending) *rig.Command {
		if last.ok() {
			return nil
		}
		return d.Mam("land", "--json", run)
	}}
	d.seeTo(e)
	d.object(d.strayAgents("@(" + from + "(-|$)|land-)"))
	for _, task := range tasks {
		d.due[task] = d.visited
	}
}

func (d *day) pruneWorktrees() {
	d.object(d.judge())
	d.tell("%s", d.Mam("prune", "--older-than", "0").Run().OK())
	d.object(d.strayWorktrees())
}

// hooks commits and pushes through the reviewing hooks.
func (d *day) hooks() {
	if !d.hooked {
		return
	}
	d.watched = false
	d.edit(d.next("mine") + ".txt")
	d.git("add", "-A")
	d.throughHook("pre-commit hook", "HEAD", "commit", "-q", "-m", "Reviewed")
	if d.chance(2) {
		d.commitOwn()
		d.throughHook("pre-push hook", "refs/remotes/origin/"+d.branch, "push", "-qf", "origin", d.branch)
	}
}

// throughHook gives a git command that moves a ref until the ref has moved, or a reviewer has objected.
func (d *day) throughHook(kind, ref string, args ...string) {
	tip := func() string {
		return strings.TrimSpace(d.Command("git", "rev-parse", "-q", "--verify", ref).Run().Stdout)
	}
	d.cast("task-hook", d.chance(4))
	d.count(kind)
	before := tip()
	e := &errand{steps: 70, command: func(last ending) *rig.Command {
		if last.struck { // A hook outlives the git that is killed, and until its end it holds the lock of the tree.
			d.Until("the hook has ended", func() bool { return !d.reviewing() })
		}
		if last.ok() || last.tries > 0 && tip() != before || strings.Contains(last.said, "not approved by") {
			return nil
		}
		return d.gitCommand(args...)
	}}
	d.seeTo(e)
	if now := tip(); now != before {
		d.gated[now] = kind
	}
	if !e.last.struck {
		d.object(d.strayAgents("^rev"))
	}
}
