package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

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

func readStat(pid int) (stat, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return stat{}, ErrGone
	} else if err != nil {
		return stat{}, err
	}
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	// During an exec from another thread the leader shows as a zombie, with more than one thread.
	if len(fields) < 20 || strings.ContainsAny(fields[0], "ZX") && fields[17] == "1" {
		return stat{}, ErrGone
	}
	parent, _ := strconv.Atoi(fields[1])
	foreground, _ := strconv.Atoi(fields[5])
	return stat{parent, foreground, namespace() + fields[19]}, nil
}

// HasVariable reports whether the process was started with this NAME=value.
func HasVariable(pid int, entry string) bool {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return slices.Contains(strings.Split(string(data), "\x00"), entry)
}

// OpenFiles lists the paths that the process holds open.
func OpenFiles(pid int) []string {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if path, err := os.Readlink(dir + entry.Name()); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

const awakeClock = unix.CLOCK_MONOTONIC
