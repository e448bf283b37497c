package delegation

import (
	"context"
)

// count stores the tokens of a job whose turn is over, or else the point up to which a later reader is to count.
func (w *waiter) count(ctx context.Context, job Job) Job {
	if w.superseded {
		return job
	}
	now := w.agent.Kind.Now(w.agent.Instance)
	if w.options.countLater && w.agent.Kind.RecordsLate {
		job.Until = now
	} else if tokens, known := w.agent.Kind.Tokens(w.agent.Instance, job.Deliveries[0], now); known {
		job.Tokens = &tokens
	} else {
		return job
	}
	_, _ = w.update(ctx, job.ID, func(stored *Job) error {
		stored.Tokens, stored.Until = job.Tokens, job.Until
		return nil
	})
	return job
}

// Counted adds the tokens that a job's waiter left to be counted later, and writes nothing.
func (s *Service) Counted(job Job) Job {
	if job.Tokens != nil || job.Until == nil {
		return job
	}
	// None at all means that the conversation has been purged since.
	if a, err := s.team.Agent(job.Session); err == nil && len(job.Deliveries) > 0 {
		if tokens, _ := a.Kind.Tokens(a.Instance, job.Deliveries[0], job.Until); tokens > 0 {
			job.Tokens = &tokens
		}
	}
	return job
}
