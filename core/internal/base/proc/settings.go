package proc

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// Settings are what a process hands down to its children, apart from its environment.
type Settings struct {
	Umask  int
	Nice   int
	Limits map[int]syscall.Rlimit
}

// limitNames are the limits that both Linux and macOS have, by the option of ulimit that sets each.
var limitNames = map[int]string{
	unix.RLIMIT_AS: "-v", unix.RLIMIT_CORE: "-c", unix.RLIMIT_CPU: "-t", unix.RLIMIT_DATA: "-d",
	unix.RLIMIT_FSIZE: "-f", unix.RLIMIT_MEMLOCK: "-l", unix.RLIMIT_NOFILE: "-n", unix.RLIMIT_NPROC: "-u",
	unix.RLIMIT_STACK: "-s",
}

// InheritedSettings returns the settings with which this process was started.
func InheritedSettings(ctx context.Context) (Settings, error) {
	settings := CurrentLimits()
	// A child is asked, because Go raises its own limit on open files, and reading the umask would change it.
	answer, err := Command{Argv: []string{"/bin/sh", "-c", "umask; ulimit -Sn"}}.Output(ctx)
	if err != nil {
		return settings, err
	}
	files := settings.Limits[unix.RLIMIT_NOFILE]
	// The second value may be the word "unlimited", and then Go has raised nothing.
	if read, err := fmt.Sscanf(answer, "%o\n%d", &settings.Umask, &files.Cur); read == 0 {
		return settings, fmt.Errorf("cannot read the umask from %q: %w", answer, err)
	}
	settings.Limits[unix.RLIMIT_NOFILE] = files
	return settings, nil
}

// CurrentLimits returns the limits and the niceness of this process, without its umask.
func CurrentLimits() Settings {
	settings := Settings{Nice: niceness(), Limits: map[int]syscall.Rlimit{}}
	for resource := range limitNames {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			settings.Limits[resource] = limit
		}
	}
	return settings
}

// Exec replaces this process with a program that has the settings, or the nearest that this process may take.
func (s Settings) Exec(path string, argv, env []string) error {
	if s.Limits == nil { // A mam of an earlier release sends no settings, which must not read as a umask of 0.
		return syscall.Exec(path, argv, env)
	}
	runtime.LockOSThread() // On Linux, niceness belongs to the thread.
	syscall.Umask(s.Umask)
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, 0, s.Nice)
	current := CurrentLimits()
	for resource, limit := range s.Limits {
		if syscall.Setrlimit(resource, &limit) != nil {
			most := current.Limits[resource].Max
			_ = syscall.Setrlimit(resource, &syscall.Rlimit{Cur: min(limit.Cur, most), Max: most})
		}
	}
	return syscall.Exec(path, argv, env)
}

// OutOfReach names the settings that a process which has current cannot take, unless it has root's privileges.
func (s Settings) OutOfReach(current Settings) (names []string) {
	for resource, limit := range s.Limits {
		if limit.Cur > current.Limits[resource].Max {
			names = append(names, "ulimit "+limitNames[resource])
		}
	}
	if s.Nice < current.Nice {
		names = append(names, "nice")
	}
	slices.Sort(names)
	return names
}
