package cli

import (
	"errors"
	"fmt"

	"multi-agent-mux/core/internal/base/fault"
)

var exitCodes = map[fault.Kind]int{
	fault.Failed:       1,
	fault.Usage:        2,
	fault.Unconfirmed:  3,
	fault.InUse:        4,
	fault.IDPending:    5,
	fault.Refused:      6,
	fault.NeedsPerson:  7,
	fault.StillRunning: 124,
}

// exitStatus ends mam with a code whose cause has been printed already.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if signal, stopped := errors.AsType[fault.Signal](err); stopped {
		return 128 + int(signal.Number)
	}
	if status, printed := errors.AsType[exitStatus](err); printed {
		return int(status)
	}
	return exitCodes[fault.KindOf(err)]
}

func (s Streams) exit(err error) int {
	if _, printed := errors.AsType[exitStatus](err); err != nil && !printed {
		s.notef("mam: %v", err)
	}
	return exitCode(err)
}

// withSignal makes the signal the cause of whatever failed because of it.
func withSignal(err, signal error) error {
	if errors.Is(err, signal) {
		return err
	}
	return fmt.Errorf("%w: %w", signal, err)
}
