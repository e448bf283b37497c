package workspace

import (
	"context"
	"errors"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
)

// Update admission is one lock. An update holds it exclusively from start to end. Whatever starts work that
// would stop an update holds it shared, until that work can be seen: as a row, a job or the loop lock.

// admissionPatience is how long an update waits for others to finish starting their work.
const admissionPatience = 3 * time.Second

func (r Root) updateLockFile() string { return r.Lock("update") }

// Admit keeps an update from starting until the lock is released, and is refused during one.
func (r Root) Admit(ctx context.Context) (*lock.Lock, error) {
	admission, err := lock.Acquire(ctx, r.updateLockFile(), lock.Shared, 0)
	if errors.Is(err, lock.ErrHeld) {
		// An update that comes while this process holds the loop lock is about to refuse itself.
		if r.runsLoop() {
			admission, err = lock.Acquire(ctx, r.updateLockFile(), lock.Shared, time.Minute)
		}
	}
	return admission, refuseDuringUpdate(err)
}

// AdmitDescriptor is Admit on a descriptor that a wrapper opened and keeps.
func (r Root) AdmitDescriptor(ctx context.Context, fd int) error {
	admission, err := lock.Inherit(fd, r.updateLockFile())
	if err != nil {
		return err
	}
	return refuseDuringUpdate(admission.Take(ctx, lock.Shared, 0))
}

// AdmitUpdate keeps everything else from starting until the lock is released.
func (r Root) AdmitUpdate(ctx context.Context) (*lock.Lock, error) {
	admission, err := lock.Acquire(ctx, r.updateLockFile(), lock.Exclusive, admissionPatience)
	if errors.Is(err, lock.ErrHeld) {
		return nil, fault.Refused.Errorf(
			"another update is under way, or an agent is starting; try again when it has ended")
	}
	return admission, err
}

// Updating reports whether an update is under way.
func (r Root) Updating() bool { return lock.Held(r.updateLockFile()) }

// ErrUpdating is the refusal during an update.
var ErrUpdating = fault.Refused.Errorf("an update is under way; try again when it has ended")

func refuseDuringUpdate(err error) error {
	if errors.Is(err, lock.ErrHeld) {
		return ErrUpdating
	}
	return err
}
