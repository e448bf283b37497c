package proc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

const zombie = 5

func hiddenFromHere(string) bool { return false }

func readStat(pid int) (stat, error) {
	if errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		return stat{}, ErrGone
	}
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return stat{}, err
	}
	if info.Proc.P_stat == zombie {
		return stat{}, ErrGone
	}
	started := info.Proc.P_starttime
	return stat{int(info.Eproc.Ppid), int(info.Eproc.Tpgid), fmt.Sprintf("%d.%06d", started.Sec, started.Usec)}, nil
}

// isRunning is true too for a process that waits for a processor or for the disk.
func isRunning(pid int) bool {
	states, _ := (&process.Process{Pid: int32(pid)}).Status()
	return slices.Contains(states, process.Running) || slices.Contains(states, process.Blocked)
}

func childLister() func(pid int) []ID { return childrenBySearch() }

func allPIDs() (pids []int) {
	listed, _ := process.Pids()
	for _, pid := range listed {
		pids = append(pids, int(pid))
	}
	return pids
}

// Argv is empty for a process that is gone.
func Argv(pid int) []string {
	argv, _ := (&process.Process{Pid: int32(pid)}).CmdlineSlice()
	return argv
}

// environment is empty where the system does not show it.
func environment(pid int) []string {
	procargs, _ := unix.SysctlRaw("kern.procargs2", pid)
	return environmentIn(procargs)
}

func niceness() int {
	nice, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return nice
}

// OpenFiles lists the paths that the process holds open.
func OpenFiles(pid int) []string {
	paths, _ := lsof(context.Background(), 'n', "-p", strconv.Itoa(pid))
	return paths
}

const awakeClock = unix.CLOCK_UPTIME_RAW
