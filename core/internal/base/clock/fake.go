package clock

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Fake is a clock for tests. Nobody ever waits for it: After moves it forward by the delay, and returns at once.
type Fake struct {
	mu     sync.Mutex
	now    time.Time
	awake  time.Duration
	alarms []alarm
}

type alarm struct {
	due    time.Duration
	action func()
}

// NewFake returns a clock that starts at the present time.
func NewFake() *Fake { return &Fake{now: time.Now().Round(0)} }

// Now is the time of day.
func (f *Fake) Now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now
}

// Awake is the time that has passed since NewFake, without the time given to Suspend.
func (f *Fake) Awake() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.awake
}

// After lets the delay pass, and returns a channel that has already delivered.
func (f *Fake) After(delay time.Duration) <-chan time.Time {
	f.Advance(delay)
	passed := make(chan time.Time, 1)
	passed <- f.Now()
	return passed
}

// Schedule runs an action once the delay has passed, in the goroutine that lets it pass.
func (f *Fake) Schedule(delay time.Duration, action func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.alarms = append(f.alarms, alarm{due: f.awake + delay, action: action})
	slices.SortStableFunc(f.alarms, func(a, b alarm) int { return cmp.Compare(a.due, b.due) })
}

// Advance lets time pass, and then runs the actions that have come due, earliest first.
func (f *Fake) Advance(delay time.Duration) {
	f.mu.Lock()
	f.now = f.now.Add(delay)
	f.awake += delay
	var due []alarm
	for len(f.alarms) > 0 && f.alarms[0].due <= f.awake {
		due, f.alarms = append(due, f.alarms[0]), f.alarms[1:]
	}
	f.mu.Unlock()
	for _, alarm := range due {
		alarm.action()
	}
}

// Suspend lets time pass as it does while the machine sleeps.
func (f *Fake) Suspend(length time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.now = f.now.Add(length)
}
