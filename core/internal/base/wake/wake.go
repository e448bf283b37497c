// Package wake lets a waiter sleep until a folder changes, with a slow poll in case a change is missed.
package wake

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"

	"multi-agent-mux/core/internal/base/statefile"
)

// Waker wakes on changes to the paths that it was given.
type Waker struct {
	watcher *fsnotify.Watcher
	woken   chan struct{}
}

// New never fails: without file notifications, the poll alone does the work.
func New() *Waker {
	w := &Waker{woken: make(chan struct{}, 1)}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		w.watcher = watcher
		go w.forward()
	}
	return w
}

func (w *Waker) forward() {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-w.watcher.Events:
		case _, open = <-w.watcher.Errors:
		}
		// A state file that is still being written is no news. Its rename is.
		if !statefile.IsTemporary(event.Name) {
			w.Wake()
		}
	}
}

// Watch adds files or folders. One that does not exist yet is left to the poll.
func (w *Waker) Watch(paths ...string) {
	if w.watcher == nil {
		return
	}
	for _, path := range paths {
		_ = w.watcher.Add(path)
	}
}

// Wake ends the current or the next Wait.
func (w *Waker) Wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// Wait returns after a change or after poll. Its error is the cause of ctx's end.
func (w *Waker) Wait(ctx context.Context, poll time.Duration) error {
	return w.WaitOr(ctx, time.After(poll))
}

// WaitOr is Wait for a caller that has a clock of its own.
func (w *Waker) WaitOr(ctx context.Context, poll <-chan time.Time) error {
	select {
	case <-w.woken:
	case <-poll:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Close returns at once, so that a job's result is not held up for the milliseconds that the kernel takes.
func (w *Waker) Close() {
	if w.watcher != nil {
		go func() { _ = w.watcher.Close() }()
	}
}
