package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/wake"
)

// monitorPoll finds deaths and deadlines, which no file announces.
const monitorPoll = time.Second

// Mending is one disagreement between the state files and the world, and what was done about it.
type Mending struct {
	Session string `json:"session"`
	Job     string `json:"job,omitempty"`
	Drift   string `json:"drift"`
	// Change is empty where nothing was changed.
	Change string `json:"change"`
}

// Monitor mends drift until a signal, an error or the timeout, which is none if zero. It reports each pass that finds
// something new, so that drift which cannot be mended is reported once and not every second.
func (a *App) Monitor(ctx context.Context, timeout time.Duration, report func([]Mending) error) error {
	began := time.Now()
	waker := wake.New()
	defer waker.Close()
	var reported []Mending
	for {
		found, err := a.MendDrift(ctx, false)
		if len(found) > 0 && !slices.Equal(found, reported) {
			err = errors.Join(err, report(found))
		}
		reported = found
		pause := monitorPoll
		if timeout > 0 {
			pause = min(pause, timeout-time.Since(began))
		}
		if err != nil || pause <= 0 {
			return err
		}
		if err := waker.Wait(ctx, pause); err != nil {
			return err
		}
	}
}

// MendDrift makes one pass. Jobs come first, so that one whose agent died ends for that reason.
func (a *App) MendDrift(ctx context.Context, dryRun bool) ([]Mending, error) {
	surveyed, unanswered := a.Team.Survey(ctx)
	if surveyed == nil {
		return nil, unanswered
	}
	found := []Mending{}
	ended, failed := a.Jobs.Overdue(ctx, dryRun)
	for _, job := range ended {
		mending := Mending{Session: job.Session, Job: job.ID, Drift: "job_" + job.Reason}
		if !dryRun {
			mending.Change = fmt.Sprintf("job %s: open -> %s", job.ID, job.Status)
		}
		found = append(found, mending)
	}
	for _, status := range surveyed {
		if status.Drift == "" {
			continue
		}
		mending := Mending{Session: status.Name, Drift: string(status.Drift)}
		if !dryRun {
			change, err := a.Team.Mend(ctx, status)
			mending.Change, failed = change, errors.Join(failed, err)
		}
		found = append(found, mending)
	}
	return found, errors.Join(unanswered, failed)
}
