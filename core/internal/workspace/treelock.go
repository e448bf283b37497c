package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
)

// The holders of a working tree's lock.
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

// Holder is the content of the marker beside a lock. The lock is the truth, and the marker only names its holder.
type Holder struct {
	Version int    `json:"version"`
	Name    string `json:"holder"`
	proc.ID
	Started time.Time `json:"started"`
	// Dir is the working tree, unless that is the main one.
	Dir string `json:"dir,omitempty"`
	// Run is empty for a reset, for the shell loop, and until a run has been saved.
	Run string `json:"run,omitempty"`
}

// Refusal says what holds the lock, and what to do about it.
func (h Holder) Refusal() error {
	if h.Name == HolderReset {
		return fault.Refused.Errorf("a reset is running (pid %d); try again when it has ended", h.PID)
	}
	return fault.Refused.Errorf(
		"a loop is running (pid %d); wait for it with `mam loop wait`, or end it with `mam loop stop`", h.PID)
}

// isSelf compares more than the pid, which may be the same in an agent's sandbox.
func (h Holder) isSelf() bool {
	self, err := proc.Identify(os.Getpid())
	return err == nil && self == h.ID
}

// TreeLock lets one run at a time use a working tree. The lock of the main tree is the loop lock, which also stands
// for the team and for the files that name the current run.
type TreeLock struct {
	root         Root
	file, marker string
	// dir is known only of a lock that was asked for by its working tree, and is empty for the main one.
	dir string
}

// LoopLock is the lock of the main tree.
func (r Root) LoopLock() TreeLock {
	return TreeLock{r, r.Lock("loop"), r.State("loop-guard-active"), ""}
}

// TreeLock is the lock of the working tree in dir.
func (r Root) TreeLock(dir string) TreeLock {
	if dir == r.Dir {
		return r.LoopLock()
	}
	tree := r.treeLockIn(r.Lock(fmt.Sprintf("tree-%.8x", sha256.Sum256([]byte(dir)))))
	tree.dir = dir
	return tree
}

func (r Root) treeLockIn(file string) TreeLock {
	return TreeLock{r, file, strings.TrimSuffix(file, ".lock") + ".json", ""}
}

// TreeLocks lists the lock of every working tree that has had a run, the main tree's first.
func (r Root) TreeLocks() []TreeLock {
	locks := []TreeLock{r.LoopLock()}
	entries, _ := os.ReadDir(r.State("locks"))
	for _, entry := range entries {
		if isTree, _ := filepath.Match("tree-*.lock", entry.Name()); isTree {
			locks = append(locks, r.treeLockIn(r.State("locks", entry.Name())))
		}
	}
	return locks
}

func (t TreeLock) isMain() bool { return t == t.root.LoopLock() }

// HeldTree is a TreeLock that this process holds.
type HeldTree struct {
	*lock.Lock
	tree TreeLock
}

// Take adopts the lock if a wrapper or a parent has handed it over, and otherwise takes it under update admission.
func (t TreeLock) Take(ctx context.Context, holder string) (*HeldTree, error) {
	if fd, err := strconv.Atoi(os.Getenv(LoopLockVariable)); err == nil {
		_ = os.Unsetenv(LoopLockVariable)
		return t.TakeDescriptor(ctx, fd, holder, os.Getpid())
	}
	admission, err := t.root.Admit(ctx)
	if err != nil {
		return nil, err
	}
	defer admission.Release()
	file, err := lock.Open(t.file)
	if err != nil {
		return nil, err
	}
	return t.take(ctx, file, holder, os.Getpid())
}

// TakeDescriptor locks a descriptor that process pid opened and keeps.
func (t TreeLock) TakeDescriptor(ctx context.Context, fd int, holder string, pid int) (*HeldTree, error) {
	file, err := lock.Inherit(fd, t.file)
	if err != nil {
		return nil, err
	}
	return t.take(ctx, file, holder, pid)
}

func (t TreeLock) take(ctx context.Context, file *lock.Lock, holder string, pid int) (*HeldTree, error) {
	err := file.Take(ctx, lock.Exclusive, probePatience)
	if errors.Is(err, lock.ErrHeld) {
		err = t.readMarker().Refusal()
	}
	if err == nil {
		err = t.writeMarker(holder, pid)
	}
	if err != nil {
		file.Release()
		return nil, err
	}
	held := &HeldTree{file, t}
	if err := t.refuseResetBesideRun(holder); err != nil {
		held.Release()
		return nil, err
	}
	return held, nil
}

// refuseResetBesideRun keeps a reset apart from the runs of other trees. Each side takes its own lock before it looks
// for the other, so at least one of them sees the other.
func (t TreeLock) refuseResetBesideRun(holder string) error {
	if !t.isMain() {
		return t.root.RefuseDuringReset()
	}
	if holder != HolderReset {
		return nil
	}
	for _, other := range t.root.TreeLocks()[1:] {
		if run, held := other.Holder(); held {
			return run.Refusal()
		}
	}
	return nil
}

func (t TreeLock) writeMarker(holder string, pid int) error {
	id, err := proc.Identify(pid)
	if err != nil {
		return fmt.Errorf("pid %d: %w", pid, err)
	}
	if t.readMarker().ID == id { // The wrapper wrote it before it became this process.
		return nil
	}
	if t.isMain() {
		t.root.removeFreeze(os.Getenv(FreezeVariable))
		if err := t.root.dropResultBeforeAKill(); err != nil {
			return err
		}
	}
	return t.saveMarker(Holder{Version: markerVersion, Name: holder, ID: id, Started: time.Now(), Dir: t.dir})
}

// saveMarker is for the holder of the lock. It does not flush, because no holder outlives a power cut.
func (t TreeLock) saveMarker(holder Holder) error {
	content, _ := json.MarshalIndent(holder, "", "  ")
	draft := t.file + ".marker"
	if err := os.WriteFile(draft, append(content, '\n'), 0o600); err != nil {
		_ = os.Remove(draft)
		return statefile.WriteError(t.marker, err)
	}
	return os.Rename(draft, t.marker)
}

func (t TreeLock) readMarker() Holder {
	var holder Holder
	_ = statefile.ReadJSON(t.marker, markerVersion, &holder)
	return holder
}

// Holder names what holds the lock, if anything does. It changes nothing.
func (t TreeLock) Holder() (holder Holder, held bool) {
	if !lock.Held(t.file) {
		return Holder{}, false
	}
	return t.readMarker(), true
}

// AwaitFree returns once the lock is free, or with lock.ErrHeld after patience.
func (t TreeLock) AwaitFree(ctx context.Context, patience time.Duration) error {
	free, err := lock.Acquire(ctx, t.file, lock.Shared, patience)
	if err != nil {
		return err
	}
	defer free.Release()
	if !t.isMain() {
		return nil
	}
	return t.root.dropResultBeforeAKill()
}

// Announce names the run in the marker.
func (h *HeldTree) Announce(run string) error {
	holder := h.tree.readMarker()
	holder.Run = run
	return h.tree.saveMarker(holder)
}

// Release removes the marker, and for the main tree the frozen skills, and then lets go.
func (h *HeldTree) Release() {
	h.RemoveFreeze()
	_ = os.Remove(h.tree.marker)
	h.Lock.Release()
}

// RemoveFreeze removes the copy of the skills that run_loop.sh has made for the holder, if there is one.
func (h *HeldTree) RemoveFreeze() {
	if h.tree.isMain() {
		h.tree.root.removeFreeze("")
	}
}
