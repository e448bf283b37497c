package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// Awake is a clock that all processes of one boot share, and that stands still while the machine sleeps.
func Awake() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(awakeClock, &now)
	return time.Duration(now.Nano())
}
