package delegation

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/session"
)

// waiter is a watcher that also acts: it delivers, reminds, and calls for a person.
type waiter struct {
	*watcher
	options waitOptions
	waker   *wake.Waker
	// unconfirmed counts the deliveries up to the one that the agent has yet to confirm. The times belong to it.
	unconfirmed                int
	pressed, pasted, idleSince time.Time
	// followed is set once the registry names the conversation in which the job runs.
	followed bool
	// offered is set once this process has tried to send the line. On a full disk, no file would say so.
	offered bool

	diskTried   time.Time
	diskTrouble *obstacle

	obstacle      obstacle
	obstacleSince time.Time
	announced     bool
}

// step applies the policy once, and does what the job needs next.
func (w *waiter) step(ctx context.Context, job Job) (Job, error) {
	decided, err := w.judge(ctx, job)
	if err != nil {
		return job, err
	}
	if decided.end != nil {
		return w.finish(ctx, job, *decided.end)
	}
	inTheWay, err := w.act(ctx, job, decided)
	if session.PaneGone(err) {
		return w.finish(ctx, job, *failure(ReasonAgentExited, err.Error()).end)
	} else if err != nil && !errors.Is(err, errStale) {
		return job, err
	}
	return job, w.announce(job, *cmp.Or(w.diskObstacle(job), inTheWay, &obstacle{}))
}

func (w *waiter) act(ctx context.Context, job Job, decided decision) (*obstacle, error) {
	switch {
	case job.Status == Pending && job.Submitter.PID != os.Getpid():
		return nil, nil
	case job.Status == Pending || decided.remind != nil:
		w.offered = true
		inTheWay, err := w.deliver(ctx, job, decided.remind)
		if inTheWay != nil && inTheWay.queued {
			w.waker.Watch(w.index())
		}
		return inTheWay, err
	case w.agent.Kind.Silent:
		if !w.offered && w.since(job.Started) > screenInterval {
			w.offered = true
			return nil, w.resendIfLost(ctx, job)
		}
	case !w.confirmed():
		if now := w.clock.Now(); w.unconfirmed != len(job.Deliveries) {
			w.unconfirmed, w.pressed, w.pasted, w.idleSince = len(job.Deliveries), now, now, now
		} else if now.Sub(w.pressed) > enterPatience {
			w.pressed = now
			return w.helpAlong(ctx, job)
		}
		return &w.obstacle, nil
	case !w.followed:
		w.followed = true
		return nil, w.team.Follow(ctx, &w.agent, false) // A CLI may signal a prompt before it has stored it.
	case w.status.State == agent.Blocked:
		return &obstacle{cause: cmp.Or(w.status.Dialog, "a question"), needsPerson: true}, nil
	}
	return nil, nil
}

// announce says what the job waits for, so that no wait is silent. Its error gives up on a person who does not come.
func (w *waiter) announce(job Job, now obstacle) error {
	if now != w.obstacle {
		if now.needsPerson {
			w.log(job.ID, eventPermission, now.cause)
			w.notef("%s: %s needs a person (%s): %s", eventPermission, job.Session, now.cause, w.agent.Attach())
			w.tell(Blocked{Job: job, Cause: now.cause, Attach: w.agent.Attach()})
		} else if w.obstacle.needsPerson {
			w.tell(Blocked{Job: job})
		}
		w.obstacle, w.obstacleSince, w.announced = now, w.clock.Now(), false
	}
	waited := w.since(w.obstacleSince)
	switch {
	case now.needsPerson && waited >= w.options.blockedWait:
		return fault.NeedsPerson.Errorf("job %s waits because %s needs a person (%s); answer in its pane: %s",
			job.ID, job.Session, now.cause, w.agent.Attach())
	case now.cause != "" && !now.needsPerson && !w.announced && waited > announceAfter:
		w.announced = true
		w.notef("job %s waits for %s: %s", job.ID, job.Session, now.cause)
	}
	return nil
}

func (w *waiter) tell(notice Blocked) {
	if w.options.onBlocked != nil {
		w.options.onBlocked(notice)
	}
}
