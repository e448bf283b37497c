package cli

import (
	"errors"
	"fmt"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/base/fault"
)

// exitStatus ends mam with a code whose cause has been printed already.
type exitStatus = app.ExitStatus

func exitCode(err error) int {
	_, stopped := errors.AsType[fault.Signal](err)
	if status, printed := errors.AsType[exitStatus](err); printed && !stopped {
		return int(status)
	}
	return fault.ExitCode(err)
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
