package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

var procFS = sync.OnceValues(procfs.NewDefaultFS)

// A start is "boot/pid namespace/clock ticks". The ticks are kept raw, because a start in wall-clock time
// moves whenever the clock is set.
var (
	boot = sync.OnceValue(func() string {
		id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
		first, _, _ := strings.Cut(string(id), "-")
		return first + "/"
	})
	namespace = sync.OnceValue(func() string {
		link, _ := os.Readlink("/proc/self/ns/pid")
		return boot() + strings.Trim(link, "pid:[]") + "/"
	})
)

func hiddenFromHere(start string) bool {
	return strings.HasPrefix(start, boot()) && !strings.HasPrefix(start, namespace())
}

func openProcess(pid int) (procfs.Proc, error) {
	mounted, err := procFS()
	if err != nil {
		return procfs.Proc{}, err
	}
	return mounted.Proc(pid)
}

func readStat(pid int) (stat, error) {
	var found procfs.ProcStat
	process, err := openProcess(pid)
	if err == nil {
		found, err = process.Stat()
	}
	// During an exec from another thread the leader shows as a zombie, with more than one thread.
	dead := strings.ContainsAny(found.State, "ZX") && found.NumThreads <= 1
	if dead || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return stat{}, ErrGone
	}
	return stat{found.PPID, found.TPGID, namespace() + strconv.FormatUint(found.Starttime, 10)}, err
}

// isRunning is true too for a process that waits for a processor or for the disk.
func isRunning(pid int) bool {
	process, err := openProcess(pid)
	if err != nil {
		return false
	}
	found, _ := process.Stat()
	return strings.ContainsAny(found.State, "RD")
}

// childLister asks the kernel for children where it lists them, so the cost does not grow with the machine's processes.
func childLister() func(pid int) []ID {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return childrenBySearch()
	}
	return func(pid int) (children []ID) {
		threads, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*")
		for _, thread := range threads {
			listed, _ := os.ReadFile(thread + "/children")
			for word := range strings.FieldsSeq(string(listed)) {
				child, _ := strconv.Atoi(word)
				if found, err := readStat(child); err == nil && found.parent == pid {
					children = append(children, ID{child, found.start})
				}
			}
		}
		return children
	}
}

func allPIDs() (pids []int) {
	processes, _ := procfs.AllProcs()
	for _, process := range processes {
		pids = append(pids, process.PID)
	}
	return pids
}

// Argv is empty for a process that is gone.
func Argv(pid int) []string {
	process, err := openProcess(pid)
	if err != nil {
		return nil
	}
	argv, _ := process.CmdLine()
	return argv
}

// environment is empty where the system does not show it.
func environment(pid int) []string {
	process, err := openProcess(pid)
	if err != nil {
		return nil
	}
	entries, _ := process.Environ()
	return entries
}

// niceness undoes the offset with which Linux keeps the call's result positive.
func niceness() int {
	raw, _ := syscall.Getpriority(syscall.PRIO_PROCESS, 0)
	return 20 - raw
}

// OpenFiles lists the paths that the process holds open.
func OpenFiles(pid int) []string {
	process, err := openProcess(pid)
	if err != nil {
		return nil
	}
	paths, _ := process.FileDescriptorTargets()
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

const awakeClock = unix.CLOCK_MONOTONIC
