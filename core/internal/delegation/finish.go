package delegation

import (
	"context"
	"errors"

	"multi-agent-mux/core/internal/agent"
)

// finish ends a job, then its children, and takes the agent off work that nobody waits for any more.
// It returns the job as it ended, whoever ended it.
func (s *Service) finish(ctx context.Context, job Job, end ending) (Job, error) {
	ctx = context.WithoutCancel(ctx)
	inherited, err := s.inherited(ctx, job, readWrite)
	if err != nil && end.status == Completed {
		return job, err
	} else if inherited != nil {
		end = *inherited
	}
	ended, err := s.end(ctx, job.ID, end)
	if errors.Is(err, errStale) {
		return ended, nil
	} else if err != nil {
		return job, err
	}
	err = s.endChildren(ctx, job.ID)
	cutShort := inherited != nil || end.reason == ReasonDeadline || end.reason == ReasonCancelled
	if cutShort && len(ended.Deliveries) > 0 {
		s.interrupt(ctx, ended)
	}
	return ended, err
}

// Cancel ends a job and interrupts its agent. A job that has ended by the evidence keeps that end.
func (s *Service) Cancel(ctx context.Context, id string) (Job, error) {
	return s.cancel(ctx, id, ReasonCancelled)
}

// EndAtLogin ends a job whose agent shows a login dialog as one that has lost its login, and reports whether it did.
func (s *Service) EndAtLogin(ctx context.Context, blocked Blocked) bool {
	if !agent.IsLogin(blocked.Cause) {
		return false
	}
	_, err := s.finish(ctx, blocked.Job, ending{status: Errored, reason: ReasonAuth, detail: blocked.Cause})
	return err == nil
}

func (s *Service) cancel(ctx context.Context, id, reason string) (Job, error) {
	ctx = context.WithoutCancel(ctx)
	job, err := s.EndIfFinished(ctx, id)
	if !job.Open() {
		return job, err
	}
	return s.finish(ctx, job, ending{status: Cancelled, reason: reason})
}

func (s *Service) cancelJobsOf(ctx context.Context, name string) error {
	open, err := s.stillOpen()
	for _, job := range open {
		if job.Session == name {
			_, cancelled := s.cancel(ctx, job.ID, ReasonAgentStopped)
			err = errors.Join(err, cancelled)
		}
	}
	return err
}
