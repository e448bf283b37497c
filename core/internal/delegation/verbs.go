package delegation

import (
	"context"
	"fmt"
	"os"
	"slices"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// Done completes a job with the report that its agent has written.
func (s *Service) Done(ctx context.Context, id string) error {
	job, err := s.claim(ctx, id, "done")
	if err != nil {
		return err
	}
	report, err := s.draft(id)
	if err != nil {
		if s.oversize(id) != nil {
			s.log(id, eventRefused, oversizeRefusal)
		}
		return err
	}
	job, err = s.finish(ctx, job, ending{status: Completed, reason: ReasonDone, report: report})
	if err == nil && job.Status != Completed {
		return s.refuseLate(job, "done")
	}
	return err
}

// Fail ends a job whose agent says that it cannot do it.
func (s *Service) Fail(ctx context.Context, id, why string) error {
	job, err := s.claim(ctx, id, "fail")
	if err != nil {
		return err
	}
	job, err = s.finish(ctx, job, ending{status: Errored, reason: ReasonFailed, detail: text.Line(why, 2000)})
	if err == nil && job.Reason != ReasonFailed {
		return s.refuseLate(job, "fail")
	}
	return err
}

// Progress records that the agent is at work, which holds off the idle timeout.
func (s *Service) Progress(ctx context.Context, id, what string) error {
	_, err := s.claim(ctx, id, "progress")
	if err == nil {
		s.log(id, eventProgress, text.Line(what, 2000))
	}
	return err
}

// claim checks that the caller may speak for a job, and that the job is running.
func (s *Service) claim(ctx context.Context, id, verb string) (Job, error) {
	job, err := s.Load(id)
	if err != nil {
		return job, err
	}
	speaker, err := s.speaker(job)
	if err != nil {
		return job, err
	}
	if speaker != "" && speaker != job.Session {
		s.log(id, eventRefused, verb+" from "+speaker)
		s.disown(ctx, id)
		return job, fmt.Errorf("job %s is the job of %s, not of %s; finish only your own jobs",
			id, job.Session, speaker)
	}
	if job.Open() && s.timeLeft(job) < 0 {
		if job, err = s.EndIfFinished(ctx, id); err != nil {
			return job, err
		}
	}
	if job.Status != Running {
		return job, s.refuseLate(job, verb)
	}
	return job, nil
}

// speaker names the agent that has run this process, and is empty for a person.
func (s *Service) speaker(job Job) (string, error) {
	named := os.Getenv(session.SessionVariable)
	if slices.Contains(proc.OwnLineage(), job.Process) { // This is the usual case, and needs no registry.
		return named, nil
	}
	rows, err := registry.Load(s.root)
	if err != nil {
		return "", err
	}
	if caller, inPane := session.Caller(rows); inPane && caller.Name != job.Session {
		return caller.Name, nil
	}
	return named, nil
}

// disown notes the report with which another agent tried to finish the job. Otherwise the end of the right agent's turn
// would complete the job with that report.
func (s *Service) disown(ctx context.Context, id string) {
	if report, err := s.draft(id); err == nil {
		_, _ = s.update(ctx, id, func(job *Job) error {
			if job.Disowned = digest(report); !job.Open() {
				return errStale
			}
			return nil
		})
	}
}

func (s *Service) refuseLate(job Job, verb string) error {
	if job.Status == Pending {
		return fmt.Errorf("job %s has not been delivered yet; wait for its line", job.ID)
	}
	s.log(job.ID, eventRefused, "late "+verb)
	return fmt.Errorf("job %s has already ended as %s (%s); there is nothing more to do for it",
		job.ID, job.Status, job.Reason)
}
