// Package clock tells the time to code that waits, so that a test can let an hour pass at once.
package clock

import (
	"time"

	"multi-agent-mux/core/internal/base/proc"
)

// Clock is a source of time.
type Clock interface {
	// Now is the time of day.
	Now() time.Time
	// Awake is a reading that all processes of one boot share. It stands still while the machine sleeps, so a
	// timeout that is measured with it does not pass while a laptop is closed.
	Awake() time.Duration
	// After returns a channel that delivers once the delay has passed.
	After(delay time.Duration) <-chan time.Time
}

// System is the machine's clock.
type System struct{}

// Now is time.Now.
func (System) Now() time.Time { return time.Now() }

// Awake is proc.Awake.
func (System) Awake() time.Duration { return proc.Awake() }

// After is time.After.
func (System) After(delay time.Duration) <-chan time.Time { return time.After(delay) }
