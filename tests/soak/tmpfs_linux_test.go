package soak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"multi-agent-mux/tests/rig"
)

const insideVariable = "SOAK_MOUNT_NAMESPACE"

// inMountNamespace is false in the caller, which then has run the test again in a process that may mount.
func inMountNamespace(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	again := exec.Command(os.Args[0], append(os.Args[1:], "-test.run=^"+t.Name()+"$", "-test.count=1")...)
	again.Env = append(os.Environ(), insideVariable+"=1")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		t.Fatalf("%s", output)
	} else if err != nil {
		t.Skipf("this system allows no mount namespace: %v", err)
	}
	fmt.Print(strings.Replace(string(output), "PASS\n", "", 1))
	return false
}

const roomy = "size=256m"

// onTmpfs makes a world whose repository is a file system of its own.
func onTmpfs(t *testing.T) *rig.World {
	var mounted error
	w := rig.New(t, func(w *rig.World) {
		mounted = errors.Join(os.Mkdir(w.Repo, 0o700), unix.Mount("tmpfs", w.Repo, "tmpfs", 0, roomy))
	})
	if mounted != nil {
		t.Skipf("this system allows no tmpfs: %v", mounted)
	}
	t.Cleanup(func() { _ = unix.Unmount(w.Repo, unix.MNT_DETACH) })
	return w
}

// The kernel refuses either of these while a write is under way.
func fill(dir string) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return err
	}
	return unix.Mount("", dir, "", unix.MS_REMOUNT, fmt.Sprint("nr_blocks=", disk.Blocks-disk.Bfree))
}

func freeze(dir string) error { return unix.Mount("", dir, "", unix.MS_REMOUNT|unix.MS_RDONLY, "") }

func mend(dir string) error { return unix.Mount("", dir, "", unix.MS_REMOUNT, roomy) }

// runBroken runs a command, and holds it or its child before the nth file that they create until breakDisk has
// succeeded. seccomp only picks the moment: the errors are the file system's own.
func runBroken(t *testing.T, command *rig.Command, n int, breakDisk func() error) (ended rig.Result, broke bool) {
	var process *rig.Process
	var over, broken atomic.Bool
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the filter is this thread's, and goes with it
		listener, err := notifyOfCreations()
		if err == nil {
			go serve(listener, func() {
				if n--; n <= 0 && !over.Load() && !broken.Load() {
					broken.Store(breakDisk() == nil)
				}
			})
			process = command.Start()
		}
		started <- err
	}()
	if err := <-started; err != nil {
		t.Skipf("this system cannot hold a process at a system call: %v", err)
	}
	ended = process.Wait()
	over.Store(true)
	return ended, broken.Load()
}

func notifyOfCreations() (listener uintptr, err error) {
	const load, jump, number, flags = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_K, 0, 32
	filter := []unix.SockFilter{
		{Code: load, K: number},
		{Code: jump | unix.BPF_JEQ, K: unix.SYS_OPENAT, Jf: 3},
		{Code: load, K: flags},
		{Code: jump | unix.BPF_JSET, K: unix.O_CREAT, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return listener, nil
}

// serve lets each held call go on after before, until no process has the filter any more.
func serve(listener uintptr, before func()) {
	defer unix.Close(int(listener))
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil {
			continue
		} else if ready[0].Revents&unix.POLLIN == 0 {
			return
		}
		var call [10]uint64 // struct seccomp_notif, which starts with its ID
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV,
			uintptr(unsafe.Pointer(&call))); errno == 0 {
			before()
			answer := struct {
				id, value    uint64
				errno, flags uint32
			}{id: call[0], flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
			_, _, _ = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND,
				uintptr(unsafe.Pointer(&answer)))
		}
	}
}
