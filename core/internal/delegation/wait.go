package delegation

import (
	"context"
	"errors"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/mux"
)

const (
	// slowPoll catches what no file announces, such as an agent's death or a deadline.
	slowPoll = 500 * time.Millisecond
	// turnPatience bounds the wait for the end of a turn in which the agent has already said done.
	turnPatience = 30 * time.Second
	// redrawPatience lets an agent that has just ended a turn come to rest, before it counts as busy.
	redrawPatience = 2 * time.Second
	// announceAfter keeps the moment between two turns from being announced as a wait.
	announceAfter = 5 * time.Second
)

// Blocked is the notice that a job has come to need a person, or no longer needs one.
type Blocked struct {
	Job Job
	// Cause says what the person must see to. It is empty once the job can go on.
	Cause string
	// Attach is the command that shows the agent's pane.
	Attach string
}

// waitOptions are what differs between the commands that wait for a job.
type waitOptions struct {
	// blockedWait is how long to stay with an agent that needs a person.
	blockedWait time.Duration
	countLater  bool
	onBlocked   func(Blocked)
	// stopEarly is asked after each step, and can end the wait while the job is still open.
	stopEarly func(*waiter, Job) (bool, error)
}

// Wait delivers a job that this process submitted, and returns the job once it has ended. With fault.NeedsPerson,
// or when ctx ends, the job stays open. onBlocked may be nil, and is called in the caller's goroutine.
func (s *Service) Wait(ctx context.Context, id string, onBlocked func(Blocked)) (Job, error) {
	return s.follow(ctx, id, waitOptions{blockedWait: s.blockedWait, onBlocked: onBlocked})
}

// Deliver submits a job and returns as soon as the agent has it. It is refused while the agent is busy.
func (s *Service) Deliver(ctx context.Context, request Request) (Job, error) {
	busy := func(cause string) error {
		return fault.Refused.Errorf("%s cannot take a job now: %s; wait for it, or submit without --detach",
			request.Session, cause)
	}
	if ahead, err := s.jobAhead(ctx, Job{ID: NewID(), Session: request.Session, Status: Pending}, s.Peek); err != nil {
		return Job{}, err
	} else if ahead != nil {
		return Job{}, busy(ahead.cause)
	}
	submitted, err := s.Submit(ctx, request)
	if err != nil {
		return submitted, err
	}
	delivered := func(w *waiter, job Job) (bool, error) {
		lasting := w.obstacle.queued || s.since(w.obstacleSince) > redrawPatience
		if job.Status == Pending && w.obstacle.cause != "" && lasting {
			return true, busy(w.obstacle.cause)
		}
		return job.Status == Running && (w.confirmed() || w.agent.Kind.Silent), nil
	}
	job, err := s.follow(ctx, submitted.ID, waitOptions{blockedWait: s.blockedWait, stopEarly: delivered})
	if err != nil {
		_, cancelled := s.Cancel(ctx, submitted.ID)
		return job, errors.Join(err, cancelled)
	} else if !job.Open() {
		return job, job.Err()
	}
	return job, nil
}

func (s *Service) follow(ctx context.Context, id string, options waitOptions) (Job, error) {
	job, err := s.Load(id)
	if err != nil {
		return job, err
	}
	watcher, err := s.watch(job, readWrite)
	if err != nil {
		return job, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w := &waiter{watcher: watcher, options: options, waker: wake.New()}
	defer w.waker.Close()
	w.waker.Watch(s.Dir(id))
	if turns, follows := w.agent.Server.(mux.TurnWaiter); follows && job.Open() {
		go w.relayTurns(ctx, turns, id, w.agent.MuxPane())
	}
	for {
		w.watchAgent()
		if job, err = s.Load(id); err == nil && job.Open() {
			job, err = w.step(ctx, job)
		}
		if err != nil {
			return job, err
		}
		if !job.Open() {
			s.unindex(id)
			return w.awaitTurnEnd(ctx, job), nil
		}
		if options.stopEarly != nil {
			if stop, err := options.stopEarly(w, job); stop {
				return job, err
			}
		}
		if err := w.sleep(ctx, w.poll(job)); err != nil {
			return job, err
		}
	}
}

// sleep returns when a watched file changes, or after the delay.
func (w *waiter) sleep(ctx context.Context, delay time.Duration) error {
	return w.waker.WaitOr(ctx, w.clock.After(delay))
}

func (w *waiter) watchAgent() {
	if w.present {
		w.waker.Watch(append(w.agent.Kind.Watch(w.agent.Instance), w.agent.StateDir)...)
	}
}

// poll is short just after a turn, while the agent redraws its input box: no file announces that.
func (w *waiter) poll(job Job) time.Duration {
	if w.obstacle.cause != "" && !w.obstacle.queued {
		return min(slowPoll, 5*time.Millisecond+w.since(w.obstacleSince)/4)
	}
	return max(time.Millisecond, min(slowPoll, w.timeLeft(job)))
}

// relayTurns records each time that the multiplexer sees the pane come to rest. That wakes the waiter, but it is only a
// guess from the screen, so it completes no job.
func (w *waiter) relayTurns(ctx context.Context, turns mux.TurnWaiter, id string, pane mux.Pane) {
	defer debug.ExitOnPanic()
	for turns.WaitTurn(ctx, pane) == nil {
		w.keepEvidence(id, []agent.Event{{Type: "pane_at_rest", At: w.clock.Now(), Key: w.clock.Now().String()}})
	}
}

// awaitTurnEnd waits after `done` until the agent has stopped editing, and its tokens are all on record.
func (w *waiter) awaitTurnEnd(ctx context.Context, job Job) Job {
	if !w.present || w.agent.Kind.Silent || len(job.Deliveries) == 0 || job.Tokens != nil || job.Until != nil {
		return w.Counted(job)
	}
	for w.readSignals(job) == nil && job.Status == Completed && w.since(job.Ended) < turnPatience && w.agent.Alive() {
		if turnIsOver(w.signals) || w.sleep(ctx, slowPoll) != nil {
			break
		}
	}
	// A failure loses nothing, since `mam stop` and `mam monitor` record the conversation too.
	_ = w.team.Follow(ctx, &w.agent, w.confirmed() && job.Status == Completed)
	return w.count(ctx, job)
}
