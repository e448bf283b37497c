package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
)

// The holders of the loop lock.
const (
	HolderLoop  = "loop"
	HolderReset = "reset"
)

// LoopLockVariable carries the number of a locked descriptor across exec.
const LoopLockVariable = "MAM_LOOP_LOCK_FD"

const (
	markerVersion = 1
	// probePatience outlasts another process's look at whether the lock is held.
	probePatience = 100 * time.Millisecond
)

// Holder is the content of .mam/loop-guard-active.
type Holder struct {
	Version int    `json:"version"`
	Name    string `json:"holder"`
	proc.ID
	Started time.Time `json:"started"`
}

// Refusal says what holds the lock, and what to do about it.
func (h Holder) Refusal() error {
	if h.Name == HolderReset {
		return fault.Refused.Errorf("a reset is running (pid %d); try again when it has ended", h.PID)
	}
	return fault.Refused.Errorf("a loop is running (pid %d); wait for it with `mam loop wait`, or end it with `mam loop stop`", h.PID)
}

// isSelf compares more than the pid, which may be the same in an agent's sandbox.
func (h Holder) isSelf() bool {
	self, err := proc.Identify(os.Getpid())
	return err == nil && self == h.ID
}

// LoopLock lets one loop or one reset run at a time.
type LoopLock struct {
	*lock.Lock
	root Root
}

func (r Root) loopLockFile() string { return r.Lock("loop") }
func (r Root) marker() string       { return r.State("loop-guard-active") }

// TakeLoopLock adopts the lock that a wrapper handed over, or takes it under update admission.
func (r Root) TakeLoopLock(ctx context.Context, holder string) (*LoopLock, error) {
	if fd, err := strconv.Atoi(os.Getenv(LoopLockVariable)); err == nil {
		_ = os.Unsetenv(LoopLockVariable)
		return r.TakeLoopDescriptor(ctx, fd, holder, os.Getpid())
	}
	admission, err := r.Admit(ctx)
	if err != nil {
		return nil, err
	}
	defer admission.Release()
	file, err := lock.Open(r.loopLockFile())
	if err != nil {
		return nil, err
	}
	return r.takeLoop(ctx, file, holder, os.Getpid())
}

// ReleaseUnadopted cleans up for a wrapper that became this process, if no command got as far as adopting its lock.
func ReleaseUnadopted() {
	if os.Getenv(LoopLockVariable) == "" {
		return
	}
	if root, err := Find(); err == nil && root.readMarker().PID == os.Getpid() {
		if held, err := root.TakeLoopLock(context.Background(), HolderLoop); err == nil {
			held.Release()
		}
	}
}

// TakeLoopDescriptor locks a descriptor that process pid opened and keeps.
func (r Root) TakeLoopDescriptor(ctx context.Context, fd int, holder string, pid int) (*LoopLock, error) {
	file, err := lock.Inherit(fd, r.loopLockFile())
	if err != nil {
		return nil, err
	}
	return r.takeLoop(ctx, file, holder, pid)
}

func (r Root) takeLoop(ctx context.Context, file *lock.Lock, holder string, pid int) (*LoopLock, error) {
	err := file.Take(ctx, lock.Exclusive, probePatience)
	if errors.Is(err, lock.ErrHeld) {
		err = r.readMarker().Refusal()
	}
	if err == nil {
		err = r.writeMarker(holder, pid)
	}
	if err != nil {
		file.Release()
		return nil, err
	}
	return &LoopLock{file, r}, nil
}

func (r Root) writeMarker(holder string, pid int) error {
	id, err := proc.Identify(pid)
	if err != nil {
		return fmt.Errorf("pid %d: %w", pid, err)
	}
	if r.readMarker().ID == id {
		return nil // the wrapper wrote it before exec
	}
	r.removeFreeze(os.Getenv(FreezeVariable))
	if err := r.dropResultBeforeAKill(); err != nil {
		return err
	}
	return statefile.WriteJSON(r.marker(), Holder{markerVersion, holder, id, time.Now()})
}

// dropResultBeforeAKill keeps an earlier run's result from passing for that of a killed one, which has left its marker.
// The caller has the lock.
func (r Root) dropResultBeforeAKill() error {
	killed := r.readMarker()
	if result, err := os.Stat(r.LoopResult()); err == nil && killed.Name == HolderLoop && result.ModTime().Before(killed.Started) {
		return r.DropLoopResult()
	}
	return nil
}

// DropLoopResult is for a run that has begun. One that is refused leaves the last result.
func (r Root) DropLoopResult() error {
	if err := os.Remove(r.LoopResult()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// readMarker needs no error: the lock is the truth, and the marker only names its holder.
func (r Root) readMarker() Holder {
	var holder Holder
	_ = statefile.ReadJSON(r.marker(), markerVersion, &holder)
	return holder
}

// Release removes the freeze copy and the marker, then lets go.
func (l *LoopLock) Release() {
	l.root.removeFreeze("")
	_ = os.Remove(l.root.marker())
	l.Lock.Release()
}

// LoopHolder names what holds the loop lock, if anything does. It changes nothing.
func (r Root) LoopHolder() (holder Holder, held bool) {
	if !lock.Held(r.loopLockFile()) {
		return Holder{}, false
	}
	return r.readMarker(), true
}

// RefuseDuringReset refuses every process but the reset's own while one runs.
func (r Root) RefuseDuringReset() error {
	if holder, held := r.LoopHolder(); held && holder.Name == HolderReset && !holder.isSelf() {
		return holder.Refusal()
	}
	return nil
}

// AwaitLoopEnd returns once the loop lock is free, or with lock.ErrHeld after patience.
func (r Root) AwaitLoopEnd(ctx context.Context, patience time.Duration) error {
	free, err := lock.Acquire(ctx, r.loopLockFile(), lock.Shared, patience)
	if err != nil {
		return err
	}
	defer free.Release()
	return r.dropResultBeforeAKill()
}
