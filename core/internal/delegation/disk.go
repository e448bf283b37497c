package delegation

import (
	"errors"
	"os"
	"syscall"
	"time"
)

const diskInterval = 2 * time.Second

// diskObstacle notices a disk on which the agent could write neither its report nor its signals, so that the wait
// would go on in silence until the timeout.
func (w *waiter) diskObstacle(job Job) *obstacle {
	if time.Since(job.Created) < diskInterval || time.Since(w.diskTried) < diskInterval {
		return w.diskTrouble
	}
	w.diskTried, w.diskTrouble = time.Now(), nil
	errno, _ := errors.AsType[syscall.Errno](tryWriting(w.root.Jobs()))
	// A waiter that has written nothing may be in a read-only sandbox.
	if errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EROFS && w.offered {
		w.diskTrouble = &obstacle{cause: "it cannot write to " + w.root.Jobs() + ": " + errno.Error(), needsPerson: true}
	}
	return w.diskTrouble
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n")
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
