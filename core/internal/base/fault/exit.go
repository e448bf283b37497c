package fault

import "errors"

var exitCodes = map[Kind]int{
	Failed:       1,
	Usage:        2,
	Unconfirmed:  3,
	InUse:        4,
	IDPending:    5,
	Refused:      6,
	NeedsPerson:  7,
	StillRunning: 124,
}

// ExitCode is the code with which mam exits after err.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	if signal, stopped := errors.AsType[Signal](err); stopped {
		return 128 + int(signal.Number)
	}
	return exitCodes[KindOf(err)]
}
