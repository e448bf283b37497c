package proc

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ErrGone means that no live process has the pid.
var ErrGone = errors.New("no such process")

// ID names one process, and no later one that gets the same pid.
type ID struct {
	PID int `json:"pid"`
	// Start tells this process from a later one with the same pid.
	Start string `json:"start"`
}

type stat struct {
	parent, foregroundGroup int
	start                   string
}

// Identify returns the ID of the process that has pid now.
func Identify(pid int) (ID, error) {
	found, err := readStat(pid)
	return ID{pid, found.start}, err
}

// Alive is also true where the caller cannot see the process, as from inside an agent's sandbox.
func (id ID) Alive() bool {
	if id.PID <= 0 {
		return false
	}
	found, err := readStat(id.PID)
	if err == nil && found.start == id.Start {
		return true
	}
	return hiddenFromHere(id.Start) || err != nil && !errors.Is(err, ErrGone)
}

// Signal signals those of the processes that are still the same ones.
func Signal(processes []ID, signal syscall.Signal) {
	for _, id := range processes {
		if now, err := Identify(id.PID); err == nil && now == id {
			_ = syscall.Kill(id.PID, signal)
		}
	}
}

// LeaveSessionOf moves this process to a session of its own, if it shares one with the other.
func LeaveSessionOf(other ID) {
	own, _ := unix.Getsid(0)
	if theirs, err := unix.Getsid(other.PID); err == nil && theirs == own {
		// The leader of a process group cannot start a session, so this process joins another group first.
		_ = unix.Setpgid(0, own)
		_, _ = unix.Setsid()
	}
}

// AwaitExit waits up to timeout for the processes to end, and returns those that have not.
func AwaitExit(processes []ID, timeout time.Duration) []ID {
	pollUntil(timeout, func() bool {
		processes = slices.DeleteFunc(slices.Clone(processes), func(id ID) bool { return !id.Alive() })
		return len(processes) == 0
	})
	return processes
}

// pollUntil is for processes that are not children of this one, so that there is no portable event to wait on.
func pollUntil(timeout time.Duration, done func() bool) {
	deadline := time.Now().Add(timeout)
	for pause := time.Millisecond; !done() && time.Now().Before(deadline); pause = min(2*pause, 50*time.Millisecond) {
		time.Sleep(pause)
	}
}

// All lists the live processes.
func All() []ID {
	var all []ID
	eachProcess(func(pid int, found stat) { all = append(all, ID{pid, found.start}) })
	return all
}

// Descendants lists the processes below pid, nearest first.
func Descendants(pid int) []ID { return slices.Collect(Below(pid)) }

// Below yields the Descendants, and looks no deeper than its caller reads.
func Below(pid int) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		if pid <= 0 {
			return
		}
		childrenOf := childLister()
		for parents := []int{pid}; len(parents) > 0; parents = parents[1:] {
			for _, child := range childrenOf(parents[0]) {
				if !yield(child) {
					return
				}
				parents = append(parents, child.PID)
			}
		}
	}
}

// childrenBySearch reads every process once, and returns a function that lists the children of one.
func childrenBySearch() func(pid int) []ID {
	children := map[int][]ID{}
	eachProcess(func(pid int, found stat) {
		children[found.parent] = append(children[found.parent], ID{pid, found.start})
	})
	return func(pid int) []ID { return children[pid] }
}

// Lineage lists pid and its ancestors, nearest first.
func Lineage(pid int) []ID {
	var line []ID
	for pid > 1 {
		found, err := readStat(pid)
		if err != nil {
			break
		}
		line = append(line, ID{pid, found.start})
		pid = found.parent
	}
	return line
}

// OwnLineage is the Lineage of this process. It is read again only once the parent has ended.
func OwnLineage() []ID {
	if known := ownLineage.Load(); known != nil && len(*known) > 1 && (*known)[1].PID == os.Getppid() {
		return *known
	}
	line := Lineage(os.Getpid())
	ownLineage.Store(&line)
	return line
}

var ownLineage atomic.Pointer[[]ID]

func eachProcess(visit func(pid int, found stat)) {
	for _, pid := range allPIDs() {
		if found, err := readStat(pid); err == nil {
			visit(pid, found)
		}
	}
}

var shells = []string{"sh", "bash", "dash", "zsh", "ksh", "fish", "csh", "tcsh", "ash", "nu"}

// Listening reports whether the process lives and still has its terminal, with no interactive shell in front.
func (id ID) Listening() bool {
	found, err := readStat(id.PID)
	if err != nil || found.start != id.Start {
		return id.Alive()
	}
	return found.foregroundGroup > 0 && !isInteractiveShell(Argv(found.foregroundGroup))
}

// programOf leaves out the dash with which a login shell's name begins.
func programOf(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return strings.TrimPrefix(filepath.Base(argv[0]), "-")
}

func isInteractiveShell(argv []string) bool {
	if !slices.Contains(shells, programOf(argv)) {
		return false
	}
	// A shell with a script or a command to run is a program like any other.
	return !slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}
