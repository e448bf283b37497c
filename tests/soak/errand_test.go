package soak

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"multi-agent-mux/tests/rig"
)

// maxTries is more than the faults of an errand can use up, so an errand that needs more has stalled.
const maxTries = 12

// errand is something that the person wants done, and asks for again until it is.
type errand struct {
	// steps is about how many lines the command logs with MAM_DEBUG=1, which has one for each subprocess and decision.
	// Trouble comes after a random number of them, and so falls anywhere in the command however busy the machine is.
	steps int
	// command gives the next try, or nil if none is needed. last is the zero ending before the first.
	command func(last ending) *rig.Command
	// habits are those that the person may have while the command runs. pause is called between two tries.
	habits []habit
	pause  func(last ending)

	last ending
}

// ending is what the person sees of a command's end.
type ending struct {
	listed
	tries, code int
	// said is standard error without the log.
	said string
	// struck is set if a strike has hit the command.
	struck bool
}

func (e ending) ok() bool { return e.tries > 0 && e.code == 0 }

var dayBlows = []string{
	"killed", "killed", "killed", "killed", "killed", "signalled", "signalled", "power cut", "agent killed",
	"server killed",
}

// seeTo has errands done side by side.
func (d *day) seeTo(errands ...*errand) {
	d.t.Helper()
	troubles := pick(d.random, 0, 1, 1, 1, 2)
	if d.calm {
		troubles = 0
	}
	for try := 1; ; try++ {
		var commands []*rig.Command
		errands = slices.DeleteFunc(errands, func(e *errand) bool {
			command := e.command(e.last)
			if command != nil {
				commands = append(commands, command)
			}
			return command == nil
		})
		if len(errands) == 0 {
			return
		} else if try > maxTries {
			d.t.Fatalf("stalled: %q has not got there in %d tries", commands[0].Cmd.Args, maxTries)
		}
		d.try(errands, commands, try <= troubles)
	}
}

func (d *day) try(errands []*errand, commands []*rig.Command, troubled bool) {
	d.t.Helper()
	victim := d.random.IntN(len(errands))
	var processes []*rig.Process
	var logs []*stepLog
	for i, command := range commands {
		steps := errands[i].steps
		if errands[i].last.tries > 0 { // A later try has less left to do.
			steps /= 2
		}
		log := &stepLog{cue: 1 + d.random.IntN(steps), reached: make(chan struct{})}
		command.With("MAM_DEBUG=1").Cmd.Stderr = log
		logs, processes = append(logs, log), append(processes, command.Start())
	}
	d.late, d.watched = nil, true
	blow := ""
	if troubled && processes[victim].Reaches(logs[victim].reached) {
		d.tell("at step %d:", logs[victim].cue)
		if habits := errands[victim].habits; len(habits) > 0 && d.chance(3) {
			d.indulge("during a run", pick(d.random, habits...))
		} else {
			blow = pick(d.random, dayBlows...)
			d.strike(blow, processes[victim])
		}
	}
	for i, e := range errands {
		ended := processes[i].Wait()
		e.last = ending{tries: e.last.tries + 1, code: ended.Code, said: logs[i].said.String(), struck: blow != ""}
		_ = json.Unmarshal([]byte(ended.Stdout), &e.last.listed)
		d.tell("%q exited with %d after %d steps, %s\n%s", commands[i].Cmd.Args[1:], ended.Code, logs[i].steps,
			ended.Took, e.last.said)
		if ended.Code == 2 || strings.Contains(e.last.said, "internal error") {
			d.t.Fatalf("a fault in MAM: %s", e.last.said)
		}
	}
	for _, e := range errands {
		d.remedy(e.last)
		if e.pause != nil && e.last.code != 0 {
			e.pause(e.last)
		}
	}
}

// stepLog counts the lines of MAM's log, and keeps the others.
type stepLog struct {
	cue, steps int
	reached    chan struct{}
	said       strings.Builder
	rest       []byte
}

func (l *stepLog) Write(data []byte) (int, error) {
	for l.rest = append(l.rest, data...); bytes.Contains(l.rest, []byte("\n")); {
		var line []byte
		if line, l.rest, _ = bytes.Cut(l.rest, []byte("\n")); !bytes.HasPrefix(line, []byte("time=")) {
			l.said.WriteString("    " + string(line) + "\n")
		} else if l.steps++; l.steps == l.cue {
			close(l.reached)
		}
	}
	return len(data), nil
}

func (d *day) strike(blow string, command *rig.Process) {
	d.tally.Add("Strikes in a day", blow)
	d.tell("%s", blow)
	d.restored = d.restored || d.Mux == (rig.Herdr{}) && (blow == "server killed" || blow == "power cut")
	switch blow {
	case "killed":
		command.Signal(syscall.SIGKILL)
	case "signalled": // A terminal signals the whole group.
		_ = syscall.Kill(-command.PID, pick(d.random, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP))
	case "agent killed":
		if agents := d.agentProcesses(); len(agents) > 0 {
			kill(agents[d.random.IntN(len(agents))].pid)
		}
	case "server killed":
		kill(d.Mux.ServerPID(d.World))
	case "power cut":
		d.Reboot()
	}
}

var beganOn = regexp.MustCompile(`the work began on (\S+), and`)

// remedy is what the person does about an error, which is no more than its words say.
func (d *day) remedy(last ending) {
	if last.code == 0 {
		return
	}
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(last.said, phrase) })
	}
	if last.struck || says(".lock") {
		d.awaitGit()
	}
	switch began := beganOn.FindStringSubmatch(last.said); {
	case began != nil:
		d.switchTo(began[1])
	case says("mam up", "mam resume"):
		d.tell("mam up: %d", d.Mam("up").Run().Code)
	case says("needs a clean tree", "overlaps uncommitted work", "would be overwritten"):
		d.indulge("as an error advised", pick(d.random, commitAll, stash))
	case says("`mam review`"):
		d.count("review of edits that MAM could not tell apart")
		reviewed := d.Mam("review", "--task", wording(plainTask)).Run()
		d.tell("%s", reviewed)
		d.remedy(ending{code: reviewed.Code, said: strings.ReplaceAll(reviewed.Stderr, "`mam review`", "")})
	}
}

// awaitGit removes the locks of a git that was killed, as git's own error advises, once no git is running.
func (d *day) awaitGit() {
	locks := func() (found []string) {
		for _, pattern := range []string{"*.lock", "worktrees/*/*.lock", "refs/*/*.lock", "refs/*/*/*.lock"} {
			for _, dir := range []string{d.Path(".git"), d.Dir + "/origin.git"} {
				names, _ := filepath.Glob(filepath.Join(dir, pattern))
				found = append(found, names...)
			}
		}
		return found
	}
	d.Until("git has ended or left no lock", func() bool {
		found := locks()
		if len(found) > 0 && !slices.ContainsFunc(d.census(), inhabitant.isGit) {
			d.tell("removed %q", found)
			for _, lock := range found {
				_ = os.Remove(lock)
			}
		}
		return len(locks()) == 0
	})
}
