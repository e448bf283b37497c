package delegation

import (
	"context"
	"errors"
	"time"

	"multi-agent-mux/core/internal/session"
)

// Desk submits, watches and ends the jobs of one team.
type Desk struct {
	Store
	Team *session.Team
	// BlockedWait is how long a waiter stays with an agent that needs a person.
	BlockedWait time.Duration
	// CountLater is for a caller that shows no tokens, and so need not wait for a CLI that records them late.
	CountLater bool
	// OnBlocked hears when a job comes to need a person, and with an empty cause when it no longer does.
	OnBlocked func(job Job, cause, attach string)
	mode      mode
}

// NewDesk also gives the team its way of cancelling jobs.
func NewDesk(team *session.Team) (*Desk, error) {
	chosen, err := team.Settings.Choice("MAM_AUTOCOMPLETE", string(modeOn), string(modeShadow), string(modeOff))
	if err != nil {
		return nil, err
	}
	blockedWait, err := team.Settings.Seconds("MAM_BLOCKED_WAIT_S", 10*time.Minute)
	if err != nil {
		return nil, err
	}
	desk := &Desk{Store: Store{team.Root}, Team: team, BlockedWait: blockedWait, mode: mode(chosen)}
	desk.OnBlocked = func(job Job, cause, attach string) {
		if cause != "" {
			team.Notef("%s: %s needs a person (%s): %s", eventPermission, job.Session, cause, attach)
		}
	}
	team.CancelJobs = desk.cancelJobsOf
	return desk, nil
}

// Peek returns a job as the evidence has it, and writes nothing.
func (d *Desk) Peek(ctx context.Context, id string) (Job, error) {
	job, err := d.Load(id)
	if err != nil || !job.Open() {
		return job, err
	}
	w, err := d.watch(job, false)
	if err != nil {
		return job, err
	}
	decided, err := w.judge(ctx, job)
	if end := decided.end; end != nil {
		job.Status, job.Reason, job.Detail = end.status, end.reason, end.detail
	}
	return job, err
}

// Settle returns a job after ending it, if the evidence says that it has ended.
func (d *Desk) Settle(ctx context.Context, id string) (Job, error) {
	job, err := d.Load(id)
	if err != nil || !job.Open() {
		return job, err
	}
	w, err := d.watch(job, true)
	if err != nil {
		return job, err
	}
	decided, err := w.judge(ctx, job)
	if err != nil || decided.end == nil {
		return job, err
	}
	return d.finish(ctx, job, *decided.end)
}

// OpenJobs lists the jobs that are open by the evidence, oldest first, and writes nothing.
func (d *Desk) OpenJobs(ctx context.Context) ([]Job, error) {
	open, _, err := d.review(ctx, d.Peek)
	return open, err
}

// Overdue lists the jobs that are stored as open though they have ended. Unless dryRun, it records their end.
func (d *Desk) Overdue(ctx context.Context, dryRun bool) ([]Job, error) {
	read := d.Settle
	if dryRun {
		read = d.Peek
	}
	_, ended, err := d.review(ctx, read)
	return ended, err
}

func (d *Desk) review(ctx context.Context, read func(context.Context, string) (Job, error)) (open, ended []Job, err error) {
	stored, err := d.stillOpen()
	if err != nil {
		return nil, nil, err
	}
	for _, job := range stored {
		if job, err = read(ctx, job.ID); err != nil && !errors.Is(err, ErrNoJob) {
			return nil, nil, err
		} else if job.Open() {
			open = append(open, job)
		} else if err == nil {
			ended = append(ended, job)
		}
	}
	return open, ended, nil
}
