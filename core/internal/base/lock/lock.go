// Package lock is flock(2) on files that are never unlinked, so that a killed holder leaves nothing stale.
package lock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("held by another process")

// Mode is Exclusive or Shared.
type Mode int

// The modes of flock(2).
const (
	Exclusive Mode = unix.LOCK_EX
	Shared    Mode = unix.LOCK_SH
)

// Lock is an open lock file.
type Lock struct{ file *os.File }

// Open opens a lock file without taking the lock.
func Open(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Lock{file}, nil
}

// Inherit adopts a descriptor that a wrapper opened on path.
func Inherit(fd int, path string) (*Lock, error) {
	var inherited, named unix.Stat_t
	if unix.Fstat(fd, &inherited) != nil || unix.Stat(path, &named) != nil ||
		inherited.Dev != named.Dev || inherited.Ino != named.Ino {
		return nil, fmt.Errorf("descriptor %d is not open on %s", fd, path)
	}
	unix.CloseOnExec(fd)
	return &Lock{os.NewFile(uintptr(fd), path)}, nil
}

// Acquire opens path and takes its lock. See Take.
func Acquire(ctx context.Context, path string, mode Mode, timeout time.Duration) (*Lock, error) {
	lock, err := Open(path)
	if err != nil {
		return nil, err
	}
	if err := lock.Take(ctx, mode, timeout); err != nil {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// Take waits in the kernel for up to timeout, then gives ErrHeld. After an error the lock must be released.
func (l *Lock) Take(ctx context.Context, mode Mode, timeout time.Duration) error {
	err := flock(int(l.file.Fd()), int(mode)|unix.LOCK_NB)
	if !errors.Is(err, unix.EWOULDBLOCK) {
		return err
	}
	held := fmt.Errorf("%s is %w", l.file.Name(), ErrHeld)
	if timeout == 0 {
		return held
	}
	// flock cannot be cancelled, so it waits on a copy of the descriptor that it closes whenever it returns.
	waiter, err := unix.FcntlInt(l.file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	taken := make(chan error, 1)
	go func() { taken <- errors.Join(flock(waiter, int(mode)), unix.Close(waiter)) }()
	select {
	case err := <-taken:
		return err
	case <-time.After(timeout):
		return held
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// File is the descriptor, for handing the lock to a child.
func (l *Lock) File() *os.File { return l.file }

// Release lets go of the lock, unless a wrapper shares the descriptor.
func (l *Lock) Release() { _ = l.file.Close() }

// Held reports whether someone has the lock exclusively. It creates nothing.
func Held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

func flock(fd, how int) error {
	for {
		if err := unix.Flock(fd, how); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
