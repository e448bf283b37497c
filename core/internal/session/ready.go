package session

import (
	"context"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/mux"
)

const (
	readyPatience = 2 * time.Minute
	startPoll     = 50 * time.Millisecond
	// A program without signals is taken for ready once its screen has stood still: briefly if it drew something.
	drawnStillness = 100 * time.Millisecond
	blankStillness = time.Second
	restlessLimit  = 5 * time.Second
)

// AwaitReady returns when a launched agent takes input. A fault.NeedsPerson leaves it alive for that person.
func (t *Team) AwaitReady(ctx context.Context, a Agent) error {
	waker := wake.New()
	defer waker.Close()
	began := time.Now()
	last, changed := mux.Screen{}, began
	for {
		waker.Watch(append(a.Kind.Watch(a.Instance), a.StateDir)...)
		status, screen, err := a.Look(ctx)
		if !a.Alive() {
			return fmt.Errorf("%s exited while it was starting%s", a.Name, a.LastWords(ctx))
		} else if err != nil {
			return err
		}
		if screen != last {
			last, changed = screen, time.Now()
		}
		waited := time.Since(began)
		if status.State == agent.Blocked || waited > readyPatience { // or its signals could not be written
			if err := statefile.CheckDisk(t.Root.Jobs()); err != nil {
				return err
			}
		}
		switch {
		case a.Kind.Traits().Silent:
			if stoodStill(screen, time.Since(changed)) || waited > restlessLimit {
				return nil
			}
		case status.State == agent.Idle:
			return nil
		case status.State == agent.Blocked:
			return fault.NeedsPerson.Errorf("%s waits at a dialog (%s); answer it in its pane: %s", a.Name, status.Dialog, a.Attach())
		case waited > readyPatience:
			return fault.NeedsPerson.Errorf("%s is not ready after %s; look at its pane: %s%s", a.Name, readyPatience, a.Attach(), a.LastWords(ctx))
		}
		if err := waker.Wait(ctx, max(startPoll, waited/20)); err != nil {
			return err
		}
	}
}

func stoodStill(screen mux.Screen, still time.Duration) bool {
	return still > blankStillness || still > drawnStillness && screen.Tail(1) != ""
}
