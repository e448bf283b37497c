package delegation

import (
	"context"
	"errors"
	"fmt"
	"os"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// finish ends a job, then its children, and takes the agent off work that nobody waits for any more.
// It returns the job as it ended, whoever ended it.
func (d *Desk) finish(ctx context.Context, job Job, end ending) (Job, error) {
	ctx = context.WithoutCancel(ctx)
	inherited, err := d.inherited(ctx, job, true)
	if err != nil && end.status == Completed {
		return job, err
	} else if inherited != nil {
		end = *inherited
	}
	ended, err := d.end(ctx, job.ID, end)
	if errors.Is(err, errStale) {
		return ended, nil
	} else if err != nil {
		return job, err
	}
	err = d.endChildren(ctx, job.ID)
	if len(ended.Deliveries) > 0 && (inherited != nil || end.reason == ReasonDeadline || end.reason == ReasonCancelled) {
		d.interrupt(ctx, ended)
	}
	return ended, err
}

// Cancel ends a job and interrupts its agent. A job that has ended by the evidence keeps that end.
func (d *Desk) Cancel(ctx context.Context, id string) (Job, error) {
	return d.cancel(ctx, id, ReasonCancelled)
}

func (d *Desk) cancel(ctx context.Context, id, reason string) (Job, error) {
	ctx = context.WithoutCancel(ctx)
	job, err := d.Settle(ctx, id)
	if !job.Open() {
		return job, err
	}
	return d.finish(ctx, job, ending{status: Cancelled, reason: reason})
}

func (d *Desk) cancelJobsOf(ctx context.Context, name string) error {
	open, err := d.stillOpen()
	for _, job := range open {
		if job.Session == name {
			_, cancelled := d.cancel(ctx, job.ID, ReasonAgentStopped)
			err = errors.Join(err, cancelled)
		}
	}
	return err
}

// Done is the agent's word that its report is ready.
func (d *Desk) Done(ctx context.Context, id string) error {
	job, err := d.claim(ctx, id, "done")
	if err != nil {
		return err
	}
	report, err := d.draft(id)
	if err != nil {
		return err
	}
	if job, err = d.finish(ctx, job, ending{status: Completed, reason: ReasonDone, report: report}); err == nil && job.Status != Completed {
		return d.refuseLate(job, "done")
	}
	return err
}

// Fail is the agent's word that it cannot do the job.
func (d *Desk) Fail(ctx context.Context, id, why string) error {
	job, err := d.claim(ctx, id, "fail")
	if err != nil {
		return err
	}
	if job, err = d.finish(ctx, job, ending{status: Errored, reason: ReasonFailed, detail: text.Line(why, 2000)}); err == nil && job.Reason != ReasonFailed {
		return d.refuseLate(job, "fail")
	}
	return err
}

// Progress is the agent's word that it is at work.
func (d *Desk) Progress(ctx context.Context, id, what string) error {
	_, err := d.claim(ctx, id, "progress")
	if err == nil {
		d.log(id, eventProgress, text.Line(what, 2000))
	}
	return err
}

// claim checks that the caller may speak for a job, and that the job is running.
func (d *Desk) claim(ctx context.Context, id, verb string) (Job, error) {
	job, err := d.Load(id)
	if err != nil {
		return job, err
	}
	rows, err := registry.Load(d.root)
	if err != nil {
		return job, err
	}
	speaker := os.Getenv(session.SessionVariable)
	if caller, inPane := session.Caller(rows); inPane && caller.Name != job.Session {
		speaker = caller.Name
	}
	if speaker != "" && speaker != job.Session {
		d.log(id, eventRefused, verb+" from "+speaker)
		d.disown(ctx, id)
		return job, fmt.Errorf("job %s is the job of %s, not of %s; finish only your own jobs", id, job.Session, speaker)
	}
	if job.Open() && job.overdue() {
		if job, err = d.Settle(ctx, id); err != nil {
			return job, err
		}
	}
	if job.Status != Running {
		return job, d.refuseLate(job, verb)
	}
	return job, nil
}

// disown keeps autocomplete from taking a stranger's report for the agent's own.
func (d *Desk) disown(ctx context.Context, id string) {
	if report, err := d.draft(id); err == nil {
		_, _ = d.update(ctx, id, func(job *Job) error {
			if job.Disowned = digest(report); !job.Open() {
				return errStale
			}
			return nil
		})
	}
}

func (d *Desk) refuseLate(job Job, verb string) error {
	if job.Status == Pending {
		return fmt.Errorf("job %s has not been delivered yet; wait for its line", job.ID)
	}
	d.log(job.ID, eventRefused, "late "+verb)
	return fmt.Errorf("job %s has already ended as %s (%s); there is nothing more to do for it", job.ID, job.Status, job.Reason)
}
