package delegation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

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
var ownLines = text.Pattern(`^(MAMjob[\w-]+:read.+?brief\.mdandfollowit\.)+$`)

func squash(s string) string { return strings.Join(strings.Fields(s), "") }

func (w *watcher) line(job Job) string { return agent.JobLine(job.ID, w.path(job.ID, briefFile)) }

// lockKeyboard lets one process at a time look at an agent's input box and type into it.
func (s *Service) lockKeyboard(ctx context.Context, name string) (*lock.Lock, error) {
	return lock.Acquire(ctx, s.team.LockFile("keyboard", name), lock.Exclusive, lockPatience)
}

// deliver sends the job's line unless something is in the way. With a problem, the line is a reminder.
func (w *watcher) deliver(ctx context.Context, job Job, problem error) (*obstacle, error) {
	if ahead, err := w.jobAhead(ctx, job, w.EndIfFinished); ahead != nil || err != nil {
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
	if line := w.line(job); text.Printable(line) != line || strings.ContainsAny(line, "\n\t") {
		return nil, fmt.Errorf("the path %q holds a control character, which cannot be typed; rename that folder",
			w.root.Dir)
	}
	if delivered, err := w.startIfOnStandby(ctx, job); delivered || err != nil {
		return nil, err
	}
	// An agent in mid-turn wakes its waiter often, and its screen is not read each time.
	if inMidTurn(w.status) && inMidTurn(w.agent.Glance()) {
		return &obstacle{cause: "it is " + string(agent.Working)}, nil
	}
	status, inTheWay, err := w.checkInput(ctx, w.agent)
	if w.status = status; inTheWay != nil || err != nil {
		return inTheWay, err
	}
	// The job is marked as running first, because a quick agent runs `done` before the paste has returned.
	if err := w.markDelivery(ctx, job, status, problem); errors.Is(err, errStale) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := w.agent.Submit(context.WithoutCancel(ctx), w.line(job)); err != nil {
		return nil, err
	}
	w.keepEvidence(job.ID, []agent.Event{{Type: sent, At: w.clock.Now(), Key: fmt.Sprint(len(job.Deliveries) + 1)}})
	return nil, nil
}

func inMidTurn(status agent.Status) bool {
	return status.State == agent.Working && !status.OnlyCommands
}

// startIfOnStandby runs the CLI of an agent that has waited for its first job. Some take the line as they start.
func (w *watcher) startIfOnStandby(ctx context.Context, job Job) (delivered bool, err error) {
	standby, err := w.team.StandbyOf(job.Session)
	if standby == nil || err != nil {
		return false, err
	}
	if standby.TakesLine() {
		if err := w.markDelivery(ctx, job, agent.Status{}, nil); err != nil {
			return false, err
		}
	}
	return standby.TakesLine(), standby.Start(ctx, &w.agent, w.line(job))
}

// sent is the evidence that the paste returned.
const sent agent.EventType = "sent"

func (w *watcher) markDelivery(ctx context.Context, seen Job, status agent.Status, problem error) error {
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
			return w.addReminder(*job, problem)
		}
		job.Status, job.Started, job.Clock = Running, w.clock.Now(), w.clock.Awake()
		job.EarlierCommands = status.OnlyCommands
		w.log(job.ID, eventStarted, "")
		return os.RemoveAll(w.path(job.ID, reportFile)) // A report from before the delivery is not the agent's.
	})
	return err
}

type jobReader func(ctx context.Context, id string) (Job, error)

// jobAhead finds a job of the same agent that is running, or has waited longer.
func (s *Service) jobAhead(ctx context.Context, job Job, read jobReader) (*obstacle, error) {
	open, err := s.stillOpen()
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

// checkInput finds no obstacle when the agent is between turns with an empty input box. It clears a job line that was
// left there.
func (s *Service) checkInput(ctx context.Context, a session.Agent) (agent.Status, *obstacle, error) {
	if a.Kind.Silent {
		return agent.Status{}, nil, nil
	}
	status, _, err := a.Look(ctx)
	switch {
	case err != nil:
		return status, nil, err
	case status.State == agent.Blocked:
		return status, &obstacle{cause: status.Dialog, needsPerson: true}, nil
	case !status.BetweenTurns():
		return status, &obstacle{cause: "it is " + string(status.State)}, nil
	case ownLines().MatchString(squash(status.Input)):
		return status, &obstacle{cause: "an earlier line is in its input box"}, s.clearInput(ctx, a)
	case status.Input != "":
		return status, &obstacle{cause: "somebody's text is in its input box", needsPerson: true}, nil
	}
	return status, nil, nil
}

// clearInput waits for the keys to take effect, because some CLIs exit when those keys are pressed twice.
func (s *Service) clearInput(ctx context.Context, a session.Agent) error {
	if err := a.Server.Send(ctx, a.MuxPane(), "", a.Kind.ClearKeys...); err != nil {
		return err
	}
	s.awaitStatus(ctx, a, pastePatience, func(status agent.Status) bool { return status.Input == "" })
	return nil
}
