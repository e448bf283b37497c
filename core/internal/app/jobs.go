package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/verify"
)

// Job returns a job as the evidence has it, with its tokens. It changes nothing.
func (a *App) Job(ctx context.Context, id string) (delegation.Job, error) {
	job, err := a.Jobs.Peek(ctx, id)
	if err != nil {
		return job, err
	}
	return a.Jobs.Counted(job), nil
}

// AllJobs returns every job as Job would.
func (a *App) AllJobs(ctx context.Context) ([]delegation.Job, error) {
	jobs, err := a.Jobs.All()
	if len(jobs) == 0 {
		return jobs, err
	} else if err != nil {
		a.user.Notef("warning: %v", err)
	}
	for i, job := range jobs {
		if job.Open() {
			if job, err = a.Jobs.Peek(ctx, job.ID); err != nil {
				return nil, err
			}
		}
		jobs[i] = a.Jobs.Counted(job)
	}
	return jobs, nil
}

// AwaitJob waits for a job's end. A job that was not completed comes with an error.
func (a *App) AwaitJob(ctx context.Context, id string) (delegation.Job, error) {
	job, err := a.Jobs.Wait(ctx, id, nil)
	if err != nil {
		return job, err
	}
	return job, job.Err()
}

// CancelJob ends a job and interrupts its agent. It is an error if the job had ended in another way.
func (a *App) CancelJob(ctx context.Context, id string) (delegation.Job, error) {
	job, err := a.Jobs.Cancel(ctx, id)
	if err == nil && job.Status != delegation.Cancelled {
		err = fault.Failed.Errorf("job %s has already ended as %s (%s)", id, job.Status, job.Reason)
	}
	return job, err
}

// ReserveJobID writes a new ID to a file, so that the caller of a waiting submit knows the job before it exists.
func ReserveJobID(path string) (string, error) {
	id := delegation.NewID()
	return id, statefile.Write(path, []byte(id+"\n"))
}

// ValidateJob runs the user's check of a completed job in the workspace of the agent that did it.
func (a *App) ValidateJob(ctx context.Context, job delegation.Job, check Validation) error {
	worker, err := a.Team.Agent(job.Session)
	if err != nil {
		return err
	}
	command := verify.Command(check.Command, worker.Pane.Cwd)
	command.Env = append(os.Environ(), "MAM_JOB_ID="+job.ID, "MAM_JOB_DIR="+a.Jobs.Dir(job.ID))
	if err := command.Supervise(ctx, check.Timeout, check.Output); err != nil {
		return fmt.Errorf("job %s is completed, but --validate failed: %w", job.ID, err)
	}
	return nil
}

// Validation is a shell command that checks a job's result.
type Validation struct {
	Command string
	Timeout time.Duration
	Output  io.Writer
}
