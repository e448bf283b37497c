// Package fault gives errors the kinds that the command line turns into exit codes.
package fault

import (
	"errors"
	"fmt"
	"syscall"
)

// Kind says what the caller should do about an error.
type Kind int

// An error without a kind is Failed.
const (
	Failed Kind = iota
	Usage
	Unconfirmed
	InUse
	IDPending
	Refused
	NeedsPerson
	StillRunning
)

type kinded struct {
	error
	kind Kind
}

func (e kinded) Unwrap() error { return e.error }

// Errorf is fmt.Errorf with a kind.
func (k Kind) Errorf(format string, args ...any) error {
	return kinded{fmt.Errorf(format, args...), k}
}

// KindOf returns the outermost kind in err's chain.
func KindOf(err error) Kind {
	found, _ := errors.AsType[kinded](err)
	return found.kind
}

// Signal is the cause of a context that a signal cancelled.
type Signal struct{ Number syscall.Signal }

func (s Signal) Error() string { return "stopped by a signal (" + s.Number.String() + ")" }
