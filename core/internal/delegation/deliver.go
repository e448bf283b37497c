package delegation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/session"
)

// obstacle is why a line cannot be delivered yet.
type obstacle struct {
	cause       string
	needsPerson bool
	// queued marks another job of the same agent.
	queued bool
}

// ownLines matches an input box, without its white space, that holds job lines and nothing else.
var ownLines = regexp.MustCompile(`^(MAMjob[\w-]+:read.+?brief\.mdandfollowit\.)+$`)

func squash(s string) string { return strings.Join(strings.Fields(s), "") }

func (w *watcher) line(job Job) string { return agent.JobLine(job.ID, w.path(job.ID, briefFile)) }

// lockKeyboard lets one process at a time look at an agent's input box and type into it.
func (d *Desk) lockKeyboard(ctx context.Context, name string) (*lock.Lock, error) {
	return lock.Acquire(ctx, d.Team.LockFile("keyboard", name), lock.Exclusive, lockPatience)
}

// deliver sends the job's line, for the first time or as a reminder, unless something is in the way.
func (w *watcher) deliver(ctx context.Context, job Job) (*obstacle, error) {
	if ahead, err := w.jobAhead(ctx, job, w.Settle); ahead != nil || err != nil {
		return ahead, err
	}
	keyboard, err := w.lockKeyboard(ctx, job.Session)
	if err != nil {
		return nil, err
	}
	defer keyboard.Release()
	stored := func(_ context.Context, id string) (Job, error) { return w.Load(id) }
	if ahead, err := w.jobAhead(ctx, job, stored); ahead != nil || err != nil {
		return ahead, err
	}
	if inTheWay, err := inputObstacle(ctx, w.agent); inTheWay != nil || err != nil {
		return inTheWay, err
	}
	if line := w.line(job); text.Printable(line) != line || strings.ContainsAny(line, "\n\t") {
		return nil, fmt.Errorf("the path %q holds a control character, which cannot be typed; rename that folder", w.root.Dir)
	}
	// Running comes first: a quick agent says done before the paste has returned.
	if err := w.markDelivery(ctx, job); errors.Is(err, errStale) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := w.agent.Submit(context.WithoutCancel(ctx), w.line(job)); err != nil {
		return nil, err
	}
	w.keepEvidence(job.ID, []agent.Event{{Type: sent, At: time.Now(), Key: fmt.Sprint(len(job.Deliveries) + 1)}})
	return nil, nil
}

// sent is the evidence that the paste returned.
const sent agent.EventType = "sent"

func (w *watcher) markDelivery(ctx context.Context, seen Job) error {
	self, err := proc.Identify(os.Getpid())
	if err != nil {
		return err
	}
	_, err = w.update(ctx, seen.ID, func(job *Job) error {
		if !job.Open() || len(job.Deliveries) != len(seen.Deliveries) {
			return errStale
		}
		job.Submitter, job.Deliveries = self, append(job.Deliveries, w.agent.Kind.Now(w.agent.Instance))
		if job.Status == Running {
			w.log(job.ID, eventProgress, "reminded")
			return w.addReminder(*job)
		}
		job.Status, job.Started, job.Clock = Running, time.Now(), proc.Awake()
		w.log(job.ID, eventStarted, "")
		return os.RemoveAll(w.path(job.ID, reportFile)) // what was there before delivery is not the agent's
	})
	return err
}

// jobAhead finds a job of the same agent that is running, or has waited longer.
func (d *Desk) jobAhead(ctx context.Context, job Job, read func(context.Context, string) (Job, error)) (*obstacle, error) {
	open, err := d.stillOpen()
	if err != nil {
		return nil, err
	}
	for _, other := range open {
		if other.Session != job.Session || other.ID == job.ID {
			continue
		}
		if other, err = read(ctx, other.ID); err != nil && !errors.Is(err, ErrNoJob) {
			return nil, err
		}
		if other.Status == Running || other.Status == Pending && job.Status == Pending && other.ID < job.ID {
			return &obstacle{cause: "it is busy with job " + other.ID, queued: true}, nil
		}
	}
	return nil, nil
}

// inputObstacle is nil when the agent is idle with an empty input box. It clears a job line that was left there.
func inputObstacle(ctx context.Context, a session.Agent) (*obstacle, error) {
	if a.Kind.Traits().Silent {
		return nil, nil
	}
	status := a.Glance()
	if status.State != agent.Working {
		var err error
		if status, _, err = a.Look(ctx); err != nil {
			return nil, err
		}
	}
	switch {
	case status.State == agent.Blocked:
		return &obstacle{cause: status.Dialog, needsPerson: true}, nil
	case status.State != agent.Idle:
		return &obstacle{cause: "it is " + string(status.State)}, nil
	case ownLines.MatchString(squash(status.Input)):
		return &obstacle{cause: "an earlier line is in its input box"}, clearInput(ctx, a)
	case status.Input != "":
		return &obstacle{cause: "somebody's text is in its input box", needsPerson: true}, nil
	}
	return nil, nil
}

// clearInput waits for the keys to take effect: pressed twice, they would end some CLIs.
func clearInput(ctx context.Context, a session.Agent) error {
	if err := a.Server.Send(ctx, a.MuxPane(), "", a.Kind.Traits().ClearKeys...); err != nil {
		return err
	}
	awaitStatus(ctx, a, pastePatience, func(status agent.Status) bool { return status.Input == "" })
	return nil
}
