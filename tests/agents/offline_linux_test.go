//go:build agents

package agents

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	offlineVariable = "MAM_TEST_OFFLINE"
	// alreadyOffline is its value in a further rerun, which may lack the right to raise loopback again.
	alreadyOffline = "already"
	noLoopback     = 77
)

// rerunOffline runs the tests again in a network namespace that has loopback alone, if the system allows one.
func rerunOffline() (code int, ran bool) {
	if os.Getenv(offlineVariable) != "" {
		if os.Getenv(offlineVariable) != alreadyOffline && raiseLoopback() != nil {
			return noLoopback, true
		}
		return 0, false
	}
	rerun := exec.Command("/proc/self/exe", os.Args[1:]...)
	rerun.Env = append(os.Environ(), offlineVariable+"=1")
	rerun.Stdout, rerun.Stderr = os.Stdout, os.Stderr
	rerun.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET, Pdeathsig: syscall.SIGTERM}
	if os.Geteuid() != 0 {
		rerun.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		rerun.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		rerun.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	if err := rerun.Run(); rerun.ProcessState == nil || rerun.ProcessState.ExitCode() == noLoopback {
		return runsOnline(fmt.Errorf("no network namespace: %w", err))
	}
	return rerun.ProcessState.ExitCode(), true
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
