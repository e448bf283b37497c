package workspace

import (
	"context"
	"os"
	"time"
)

// LoopHolder names a reset, or a run in any working tree, if one is going. It changes nothing.
func (r Root) LoopHolder() (holder Holder, held bool) {
	for _, tree := range r.TreeLocks() {
		if holder, held := tree.Holder(); held {
			return holder, true
		}
	}
	return Holder{}, false
}

// LastKilledStart is when the latest of the loops began that were killed and have left their markers behind.
func (r Root) LastKilledStart() (last time.Time) {
	for _, tree := range r.TreeLocks() {
		if marker := tree.readMarker(); marker.Name == HolderLoop && marker.Started.After(last) && !marker.Alive() {
			last = marker.Started
		}
	}
	return last
}

// runsLoop reports whether this process holds the lock of a working tree.
func (r Root) runsLoop() bool {
	for _, tree := range r.TreeLocks() {
		if holder, held := tree.Holder(); held && holder.isSelf() {
			return true
		}
	}
	return false
}

// RefuseDuringReset refuses every process but the reset's own while one runs.
func (r Root) RefuseDuringReset() error {
	if holder, held := r.LoopLock().Holder(); held && holder.Name == HolderReset && !holder.isSelf() {
		return holder.Refusal()
	}
	return nil
}

// ReleaseUnadopted cleans up for a wrapper that became this process, if no command got as far as adopting its lock.
func ReleaseUnadopted() {
	if os.Getenv(LoopLockVariable) == "" {
		return
	}
	if root, err := Find(); err == nil && root.LoopLock().readMarker().PID == os.Getpid() {
		if held, err := root.LoopLock().Take(context.Background(), HolderLoop); err == nil {
			held.Release()
		}
	}
}

// dropResultBeforeAKill keeps an earlier run's result from passing for that of a killed run, which has left its
// marker behind. The caller has the loop lock.
func (r Root) dropResultBeforeAKill() error {
	killed := r.LoopLock().readMarker()
	result, err := os.Stat(r.LoopResult())
	if err == nil && killed.Name == HolderLoop && result.ModTime().Before(killed.Started) {
		return os.RemoveAll(r.LoopResult())
	}
	return nil
}
