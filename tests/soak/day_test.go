package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"multi-agent-mux/tests/rig"
)

// A day has one team and one repository serve many runs, so that what a run leaves behind is the next one's start.
func TestDay(t *testing.T) {
	runsPerDay := 16
	if *runs == 0 {
		runsPerDay = 6
	}
	eachSeed(t, size{short: 3, per1000: 50}, func(t *testing.T, random *rand.Rand) {
		d := newDay(t, random, drawOffice(random), &tally)
		for d.runs < runsPerDay {
			kind := pick(random, kindsOfWork...)
			d.do(kind.name, func() { kind.do(d) })
			d.habit(habitsBetween)
		}
		d.close()
	})
}

// office is what stays the same for a day.
type office struct {
	mux rig.Mux
	// kinds has the kind of the creator, and then those of the reviewers.
	kinds []string
	// installed gives the repository an install of its own. hooked has a review in its pre-commit and pre-push hooks.
	installed, hooked, standIns bool
	// calm spares the commands all strikes, habits and bad manners.
	calm bool
}

func drawOffice(random *rand.Rand) office {
	o := office{
		mux:       pick[rig.Mux](random, rig.Tmux{}, rig.Tmux{}, rig.Tmux{}, rig.Herdr{}),
		installed: random.IntN(6) == 0, hooked: random.IntN(2) == 0, standIns: random.IntN(3) != 0,
	}
	for range pick(random, 2, 2, 3) {
		o.kinds = append(o.kinds, pick(random, "claude", "claude", "acp", "custom"))
	}
	return o
}

// day is a person who works with one team in one repository, has ordinary git habits, and does what MAM's errors say.
type day struct {
	*rig.World
	office
	ledger
	t      *testing.T
	random *rand.Rand
	tally  *counts
	// seats names the creator, and then the reviewers.
	seats  []string
	branch string
	// visited are the branches that the person has been on during this piece of work.
	visited []string
	// runs counts the runs that the person has asked for, and serial numbers the tasks, lines and branches.
	runs, serial int
	// story is all that the person has done, for the log of a failure.
	story []string
	// object takes what the oracle has against the day.
	object func(violations []string)
	// grace is how long a process may take to end.
	grace time.Duration
}

func newDay(t *testing.T, random *rand.Rand, o office, tally *counts) *day {
	options := []rig.Option{rig.On(o.mux)}
	if !o.installed {
		options = append(options, rig.Bare())
	}
	d := &day{World: rig.New(t, options...), office: o, ledger: newLedger(), t: t, random: random, tally: tally}
	d.branch, d.seats = "main", []string{"maker", "rev1", "rev2"}[:len(o.kinds)]
	d.grace = 15 * time.Second
	d.object = func(violations []string) {
		if len(violations) > 0 {
			t.Fatal(strings.Join(violations, "\n"))
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s %+v\n%s\nthe diary:\n%s", o.mux.Name(), o, strings.Join(d.story, "\n"),
				d.Read(diaryOf(d.World)))
		}
	})
	d.Must(os.CopyFS(d.Dir+"/scripts", os.DirFS(d.Checkout+"/tests/soak/testdata")))
	d.Setenv("TURNS", d.Dir+"/scripts/day.sh")
	d.Write(diaryOf(d.World), "")
	d.Write(d.Dir+"/attributes", "*.txt merge=union\n")
	d.Write("shared.txt", "base\n")
	d.Write("formatted.txt", "base\n")
	d.Write(".mam.yaml", d.teamFile())
	d.Commit("Add the team")
	d.Git("clone", "-q", "--bare", "--template=", ".", d.Dir+"/origin.git")
	d.Git("remote", "add", "origin", d.Dir+"/origin.git")
	d.start = d.Git("rev-parse", "HEAD")
	d.installHooks()
	d.cast(plainTask, false)
	d.Mam("up", "--trust").Run().OK()
	return d
}

func (d *day) teamFile() string {
	d.Link("acp-agent", filepath.Join(filepath.Dir(d.ScriptedAgent), "acp-agent"))
	program := func(kind string) string {
		if kind == "acp" {
			return "kind: acp, command: acp-agent --turn " + d.Dir + "/scripts/acp.sh"
		}
		return "kind: " + kind + ", command: scripted-agent"
	}
	file := "loop: {max_loop: 2}\nagents:\n"
	for i, seat := range d.seats {
		d.tally.Add("Agents of a day", d.kinds[i])
		d.script(seat, "turn")
		file += fmt.Sprintf("- {name: %s, role: %s, %s", seat, []string{"creator", "reviewer"}[min(i, 1)],
			program(d.kinds[i]))
		if d.standIns {
			d.script(seat+"-stand-in", "turn")
			file += fmt.Sprintf(", fallback: {%s}", program(pick(d.random, "custom", "claude", "acp")))
		}
		file += "}\n"
	}
	return file
}

func (d *day) script(name, snippet string) {
	d.Agent(rig.Spec{Name: name, Jobs: rig.Jobs{"*": `. "$TURNS"; ` + snippet}})
}

func (d *day) installHooks() {
	d.Link("mam", d.Programs.Mam)
	preCommit := "#!/bin/sh\n. \"$TURNS\"\nformat || exit\n"
	if d.hooked {
		preCommit += "exec mam review --staged\n"
		d.Write(".git/hooks/pre-push", "#!/bin/sh\nexec mam review --pre-push \"$@\"\n")
	}
	d.Write(".git/hooks/pre-commit", preCommit)
}

// do has one piece of work done and judged.
func (d *day) do(name string, work func()) {
	d.tell("=== %s", name)
	d.visited = []string{d.branch}
	work()
	checkFiles(d.World)
	d.object(d.judge())
}

// close ends the day, after which nothing of MAM's may be left.
func (d *day) close() {
	d.do("the end of the day", func() {
		d.Mam("prune", "--older-than", "0").Run().OK()
		d.Mam("down").Run().OK()
	})
	d.object(d.leftAtNight())
	d.readDiary().count(d.tally)
}

func (d *day) tell(format string, args ...any) {
	d.story = append(d.story, fmt.Sprintf(format, args...))
}

func (d *day) next(prefix string) string {
	d.serial++
	return fmt.Sprint(prefix, "-", d.serial)
}

func (d *day) chance(oneIn int) bool { return d.random.IntN(oneIn) == 0 }

// newTask counts a run of that kind. One reviewer never passes a hopeless task.
func (d *day) newTask(kind string, hopeless bool) string {
	task := d.next("task")
	d.cast(task, hopeless)
	d.count(kind)
	return task
}

func (d *day) count(kind string) {
	d.runs++
	d.tally.Add(runsGroup, kind)
}

// plainTask is passed at once, and stands for any job whose brief names no task.
const plainTask = "task-0"

func wording(task string) string { return "Do " + task + "." }

// cast writes each agent's part in a task, as read_part in day.sh reads it.
func (d *day) cast(task string, hopeless bool) {
	picky := 1 + d.random.IntN(len(d.seats)-1)
	for i, seat := range d.seats {
		words := []string{"pass", "pass", "pass", "pass", "pass", "reject"}
		if i == 0 {
			words = []string{"edit", "edit", "share", "share", "stage", "commit"}
		} else if i == picky && hopeless {
			words = []string{"reject"}
		} else if d.calm || task == plainTask {
			words = words[:1]
		}
		manners := []string{"dying", "dying-unfinished"}
		if d.kinds[i] != "custom" {
			manners = append(manners, "limited", "limited", "limited", "logged-out")
		}
		manner := "prompt"
		if !d.calm && task != plainTask && d.chance(10) {
			manner = pick(d.random, manners...)
		}
		part := d.Dir + "/agents/" + task + "." + seat
		d.Write(part, fmt.Sprintf("%s %s\n%s prompt\n", pick(d.random, words...), manner, words[0]))
		d.Write(part+".played", "")
	}
	if !d.calm && d.chance(8) {
		d.Write(d.Dir+"/agents/untidy", pick(d.random, "writes", "stages", "stages-and-fails", "refuses")+"\n")
	}
}

// listed is a run as `mam runs` shows it to the person.
type listed struct {
	Run, Mode, Outcome, Task, Commit, Next string
	Parked                                 bool
	// Tasks are those of a queue.
	Tasks []listed
}

// runOf is the latest run of a task, or has no ID.
func (d *day) runOf(task string) listed {
	var all struct{ Runs []listed }
	d.Mam("runs", "--json").Run().OK().JSON(&all)
	if i := slices.IndexFunc(all.Runs, func(run listed) bool { return run.Task == wording(task) }); i >= 0 {
		return all.Runs[i]
	}
	return listed{}
}
