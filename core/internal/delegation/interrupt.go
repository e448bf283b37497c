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

// interrupt takes an agent off a job that has ended. It does its best: the next delivery waits for an idle agent anyway.
func (d *Desk) interrupt(ctx context.Context, job Job) {
	w, err := d.watch(job, false)
	if err != nil || !w.present || !w.agent.Alive() || len(w.agent.Kind.Traits().InterruptKeys) == 0 {
		return
	}
	keyboard, err := d.lockKeyboard(ctx, job.Session)
	if err != nil {
		return
	}
	defer keyboard.Release()
	open, err := d.stillOpen()
	if err != nil || slices.ContainsFunc(open, func(other Job) bool { return other.Session == job.Session && other.Status == Running }) {
		return
	}
	// A line that was sent a moment ago has yet to make the agent busy.
	status := awaitStatus(ctx, w.agent, time.Second-time.Since(job.Started), func(status agent.Status) bool { return status.State != agent.Idle })
	if w.readSignals(job) != nil {
		return
	}
	_, turnEnded := turnEnd(w.signals)
	if !turnEnded && (status.State == agent.Working || status.State == agent.Blocked && w.confirmed()) {
		for i, key := range w.agent.Kind.Traits().InterruptKeys {
			if i > 0 {
				time.Sleep(keyGap)
			}
			_ = w.agent.Server.Send(ctx, w.agent.MuxPane(), "", key)
		}
		awaitStatus(ctx, w.agent, interruptPatience, func(status agent.Status) bool { return status.State == agent.Idle })
	}
	_, _ = inputObstacle(ctx, w.agent) // clears the line, if the CLI has put it back
}

// awaitStatus looks at an agent until its status is as wanted, or patience runs out.
func awaitStatus(ctx context.Context, a session.Agent, patience time.Duration, wanted func(agent.Status) bool) agent.Status {
	waker := wake.New()
	defer waker.Close()
	waker.Watch(a.StateDir)
	for deadline := time.Now().Add(patience); ; {
		status, _, err := a.Look(ctx)
		if err != nil || wanted(status) || time.Now().After(deadline) || waker.Wait(ctx, redrawPoll) != nil {
			return status
		}
	}
}
