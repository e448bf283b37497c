package proc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// HasVariable reports whether the process was started with this NAME=value.
func HasVariable(pid int, entry string) bool {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return slices.Contains(strings.Split(string(data), "\x00"), entry)
}

// OpenFiles lists the paths that the process holds open.
func OpenFiles(pid int) []string {
	paths, _ := lsof(context.Background(), 'n', "-p", strconv.Itoa(pid))
	return paths
}

const awakeClock = unix.CLOCK_UPTIME_RAW
