package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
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
	// promptedPoll is for a CLI that was started with a prompt. It waits for nobody, and looks would only slow it.
	promptedPoll = 250 * time.Millisecond
	// A program without signals is taken for ready once its screen has stood still: briefly if it drew something.
	drawnStillness = 100 * time.Millisecond
	blankStillness = time.Second
	restlessLimit  = 5 * time.Second
)

// AwaitReady returns when a launched agent takes input. A fault.NeedsPerson leaves it alive for that person.
func (t *Team) AwaitReady(ctx context.Context, a Agent) error { return t.awaitStart(ctx, a, false) }

// awaitStart is AwaitReady, except that an agent which was prompted at its launch must signal that prompt.
func (t *Team) awaitStart(ctx context.Context, a Agent, prompted bool) error {
	waker := wake.New()
	defer waker.Close()
	waker.Watch(a.StateDir)
	began, poll := time.Now(), startPoll
	if prompted {
		poll = promptedPoll
	}
	last, changed := mux.Screen{}, began
	release := sync.OnceValues(func() (string, bool) { return a.release(ctx) })
	for {
		if !prompted {
			waker.Watch(a.Kind.Watch(a.Instance)...)
		} else if a.wasPrompted() {
			return nil
		}
		status, screen, err := a.Look(ctx)
		if !a.Alive() {
			note, _ := a.release(ctx)
			return fmt.Errorf("%s exited while it was starting%s%s", a.Name, note, a.LastWords(ctx))
		} else if err != nil {
			return err
		}
		if screen != last {
			last, changed = screen, time.Now()
		}
		waited := time.Since(began)
		// An agent also looks stuck if a full disk keeps its signals from being written.
		if status.State == agent.Blocked || waited > readyPatience {
			if err := statefile.CheckDisk(t.Root.Jobs()); err != nil {
				return err
			}
		}
		switch {
		case a.Kind.Silent:
			if stoodStill(screen, time.Since(changed)) || waited > restlessLimit {
				return nil
			}
		case status.State == agent.Idle && !prompted:
			return nil
		case status.State == agent.Blocked:
			return a.AtDialog(status.Dialog)
		case waited > readyPatience || !status.Supervised && looksStuck(screen, time.Since(changed), waited):
			if note, untested := release(); untested || waited > readyPatience {
				return fault.NeedsPerson.Errorf("%s is not ready after %s%s; look at its pane: %s%s",
					a.Name, waited.Round(time.Second), note, a.Attach(), a.LastWords(ctx))
			}
		}
		if err := waker.Wait(ctx, max(poll, waited/20)); err != nil {
			return err
		}
	}
}

func (a Agent) wasPrompted() bool {
	events, _, _ := a.Kind.Events(a.Instance, nil)
	return slices.ContainsFunc(events, func(event agent.Event) bool { return event.Type == agent.Prompted })
}

// AtDialog is the error of an agent that shows a dialog which only a person may answer.
func (a Agent) AtDialog(dialog string) error {
	return fault.NeedsPerson.Errorf("%s waits at a dialog (%s); answer it in its pane: %s", a.Name, dialog, a.Attach())
}

func stoodStill(screen mux.Screen, still time.Duration) bool {
	return still > blankStillness || still > drawnStillness && screen.Tail(1) != ""
}
