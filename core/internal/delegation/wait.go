package delegation

import (
	"context"
	"errors"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/mux"
)

const (
	// netPoll catches what no file announces: a death, a deadline.
	netPoll = 500 * time.Millisecond
	// turnPatience bounds the wait for the end of a turn in which the agent has already said done.
	turnPatience = 30 * time.Second
	// redrawPatience lets an agent that has just ended a turn come to rest, before it counts as busy.
	redrawPatience = 2 * time.Second
	// announceAfter keeps the moment between two turns from being announced as a wait.
	announceAfter = 5 * time.Second
)

// Wait delivers a job that this process submitted, and returns the job once it has ended. With fault.NeedsPerson,
// or when ctx ends, the job stays open.
func (d *Desk) Wait(ctx context.Context, id string) (Job, error) {
	return d.follow(ctx, id, func(*waiter, Job) (bool, error) { return false, nil })
}

// Deliver submits a job and returns as soon as the agent has it. It is refused while the agent is busy.
func (d *Desk) Deliver(ctx context.Context, request Request) (Job, error) {
	busy := func(cause string) error {
		return fault.Refused.Errorf("%s cannot take a job now: %s; wait for it, or submit without --detach", request.Session, cause)
	}
	if ahead, err := d.jobAhead(ctx, Job{ID: NewID(), Session: request.Session, Status: Pending}, d.Peek); err != nil {
		return Job{}, err
	} else if ahead != nil {
		return Job{}, busy(ahead.cause)
	}
	submitted, err := d.Submit(ctx, request)
	if err != nil {
		return submitted, err
	}
	job, err := d.follow(ctx, submitted.ID, func(w *waiter, job Job) (bool, error) {
		if job.Status == Pending && w.obstacle.cause != "" && (w.obstacle.queued || time.Since(w.obstacleSince) > redrawPatience) {
			return true, busy(w.obstacle.cause)
		}
		return job.Status == Running && (w.confirmed() || w.agent.Kind.Traits().Silent), nil
	})
	if err != nil {
		_, cancelled := d.Cancel(ctx, submitted.ID)
		return job, errors.Join(err, cancelled)
	} else if !job.Open() {
		return job, job.Err()
	}
	return job, nil
}

func (d *Desk) follow(ctx context.Context, id string, enough func(*waiter, Job) (bool, error)) (Job, error) {
	job, err := d.Load(id)
	if err != nil {
		return job, err
	}
	watcher, err := d.watch(job, true)
	if err != nil {
		return job, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w := &waiter{watcher: watcher, waker: wake.New()}
	defer w.waker.Close()
	w.waker.Watch(d.Dir(id))
	if turns, follows := w.agent.Server.(mux.TurnWaiter); follows && job.Open() {
		go w.relayTurns(ctx, turns, id, w.agent.MuxPane())
	}
	for {
		w.watchAgent()
		if job, err = d.Load(id); err == nil && job.Open() {
			job, err = w.step(ctx, job)
		}
		if err != nil {
			return job, err
		}
		if !job.Open() {
			d.unindex(id)
			return w.linger(ctx, job), nil
		}
		if stop, err := enough(w, job); stop {
			return job, err
		}
		if err := w.waker.Wait(ctx, w.poll(job)); err != nil {
			return job, err
		}
	}
}

func (w *waiter) watchAgent() {
	if w.present {
		w.waker.Watch(append(w.agent.Kind.Watch(w.agent.Instance), w.agent.StateDir)...)
	}
}

// poll is short just after a turn, while the agent redraws its input box: no file announces that.
func (w *waiter) poll(job Job) time.Duration {
	if w.obstacle.cause != "" && !w.obstacle.queued {
		return min(netPoll, 5*time.Millisecond+time.Since(w.obstacleSince)/4)
	}
	return max(time.Millisecond, min(netPoll, job.Clock+seconds(job.TimeoutSeconds)-proc.Awake()))
}

// relayTurns keeps the multiplexer's word as evidence and wakes the waiter. Alone, it completes nothing.
func (w *waiter) relayTurns(ctx context.Context, turns mux.TurnWaiter, id string, pane mux.Pane) {
	for turns.WaitTurn(ctx, pane) == nil {
		w.keepEvidence(id, []agent.Event{{Type: "pane_at_rest", At: time.Now(), Key: time.Now().String()}})
	}
}

// linger sees a turn out after `done`, so that the agent has stopped editing and its tokens are all on record.
func (w *waiter) linger(ctx context.Context, job Job) Job {
	if !w.present || w.agent.Kind.Traits().Silent || len(job.Deliveries) == 0 || job.Tokens != nil || job.Until != nil {
		return w.Counted(job)
	}
	for w.readSignals(job) == nil && job.Status == Completed && time.Since(job.Ended) < turnPatience && w.agent.Alive() {
		if _, ended := turnEnd(w.signals); ended || w.waker.Wait(ctx, netPoll) != nil {
			break
		}
	}
	_ = w.Team.Follow(ctx, &w.agent, w.confirmed() && job.Status == Completed) // stop and monitor do it again
	return w.count(ctx, job)
}
