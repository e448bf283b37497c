package delegation

import (
	"context"
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/session"
)

const (
	interruptPatience = 3 * time.Second
	redrawPoll        = 50 * time.Millisecond
	// keyGap keeps two keys apart: a terminal reads Esc with a key right after it as one.
	keyGap = 300 * time.Millisecond
)

// interrupt takes an agent off a job that has ended. It reports no error, because the next delivery waits for an idle
// agent anyway.
func (s *Service) interrupt(ctx context.Context, job Job) {
	w, err := s.watch(job, readOnly)
	if err != nil || !w.present || !w.agent.Alive() || len(w.agent.Kind.InterruptKeys) == 0 {
		return
	}
	keyboard, err := s.lockKeyboard(ctx, job.Session)
	if err != nil {
		return
	}
	defer keyboard.Release()
	open, err := s.stillOpen()
	isNextJob := func(other Job) bool { return other.Session == job.Session && other.Status == Running }
	if err != nil || slices.ContainsFunc(open, isNextJob) {
		return
	}
	// A line that was sent a moment ago has yet to make the agent busy.
	inTurn := func(status agent.Status) bool { return !status.BetweenTurns() }
	status := s.awaitStatus(ctx, w.agent, time.Second-s.since(job.Started), inTurn)
	if w.readSignals(job) != nil {
		return
	}
	_, turnEnded := turnEnd(w.signals)
	working := status.State == agent.Working && inTurn(status)
	if !turnEnded && (working || status.State == agent.Blocked && w.confirmed()) {
		for i, key := range w.agent.Kind.InterruptKeys {
			if i > 0 {
				<-s.clock.After(keyGap)
			}
			_ = w.agent.Server.Send(ctx, w.agent.MuxPane(), "", key)
		}
		s.awaitStatus(ctx, w.agent, interruptPatience, agent.Status.BetweenTurns)
	}
	_, _, _ = s.checkInput(ctx, w.agent) // This clears the line, if the CLI has put it back.
}

// awaitStatus looks at an agent until its status is as wanted, or patience runs out.
func (s *Service) awaitStatus(
	ctx context.Context, a session.Agent, patience time.Duration, wanted func(agent.Status) bool,
) agent.Status {
	waker := wake.New()
	defer waker.Close()
	waker.Watch(a.StateDir)
	for deadline := s.clock.Now().Add(patience); ; {
		status, _, err := a.Look(ctx)
		if err != nil || wanted(status) || s.clock.Now().After(deadline) {
			return status
		}
		if waker.WaitOr(ctx, s.clock.After(redrawPoll)) != nil {
			return status
		}
	}
}
