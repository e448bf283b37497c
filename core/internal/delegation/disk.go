package delegation

import (
	"errors"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
)

const diskInterval = 2 * time.Second

// diskObstacle notices a disk on which the agent could write neither its report nor its signals, so that the wait
// would go on in silence until the timeout.
func (w *waiter) diskObstacle(job Job) *obstacle {
	if w.since(job.Created) < diskInterval || w.since(w.diskTried) < diskInterval {
		return w.diskTrouble
	}
	w.diskTried, w.diskTrouble = w.clock.Now(), nil
	// A waiter that has written nothing may be in a read-only sandbox.
	if err := statefile.CheckDisk(w.root.Jobs()); err != nil && (w.offered || !errors.Is(err, syscall.EROFS)) {
		w.diskTrouble = &obstacle{cause: err.Error(), needsPerson: true}
	}
	return w.diskTrouble
}
