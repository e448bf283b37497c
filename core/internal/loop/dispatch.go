package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// The pauses between tries at a usage limit double from the first to the longest.
const (
	firstLimitPause   = 5 * time.Second
	longestLimitPause = 10 * time.Minute
)

// enlist gives each request a new job ID, and saves them before any of the jobs exists.
func (r *Runner) enlist(requests ...request) error {
	if len(requests) == 0 {
		return nil
	}
	if err := r.checkTokens(); err != nil {
		return err
	}
	return r.update(func() {
		for _, request := range requests {
			r.Asked[request.agent] = cmp.Or(r.Asked[request.agent], &asking{})
			r.newJob(request, r.Asked[request.agent])
		}
	})
}

func (r *Runner) enlistAgain(request request, asked *asking, flaw, flawed string) error {
	if err := r.checkTokens(); err != nil {
		return err
	}
	return r.update(func() {
		asked.Flaw, asked.Flawed = flaw, flawed
		r.newJob(request, asked)
	})
}

func (r *Runner) newJob(request request, asked *asking) {
	asked.Job = delegation.NewID()
	r.CreatedJobs = append(r.CreatedJobs, asked.Job)
	r.Jobs = append(r.Jobs, JobRecord{
		ID: asked.Job, Kind: request.kind, Agent: request.agent, Round: r.Iteration, Status: delegation.Running, Started: time.Now(),
	})
}

func (r *Runner) checkTokens() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if used, _, _ := r.Tokens(""); r.Options.MaxTokens > 0 && used >= r.Options.MaxTokens {
		return fault.NeedsPerson.Errorf("the run has used %d tokens, and --max-tokens is %d; go on with `mam loop --resume --max-tokens N`", used, r.Options.MaxTokens)
	}
	return nil
}

// obtain sees the enlisted job through. At a usage limit it tries new ones, for as long as --wait-limit allows.
func (r *Runner) obtain(ctx context.Context, request request, asked *asking) (answer, error) {
	waited := time.Duration(0)
	for pause := firstLimitPause; ; pause = min(2*pause, longestLimitPause) {
		job, err := r.carryOut(ctx, request, asked)
		if err != nil {
			return answer{}, err
		}
		got, err := r.collect(job)
		if job.Reason != delegation.ReasonRateLimit || waited >= r.Options.WaitLimit {
			return got, err
		}
		pause = min(pause, r.Options.WaitLimit-waited)
		r.Progress.Notef("%s is at its usage limit; trying again in %s", request.agent, pause)
		select {
		case <-time.After(pause):
			waited += pause
		case <-ctx.Done():
			return answer{}, context.Cause(ctx)
		}
		if err := r.enlistAgain(request, asked, asked.Flaw, asked.Flawed); err != nil {
			return answer{}, err
		}
	}
}

// carryOut submits the job unless an earlier process did, and waits for its end.
func (r *Runner) carryOut(ctx context.Context, request request, asked *asking) (delegation.Job, error) {
	_, err := r.Desk.Load(asked.Job)
	how := "adopted"
	if errors.Is(err, delegation.ErrNoJob) {
		how, err = "started", r.submit(ctx, request, asked)
	}
	if err != nil {
		return delegation.Job{}, fault.Failed.Errorf("%w", err)
	}
	r.Progress.Notef("%s%s: %s %s (job %s)", r.roundPrefix(), request.agent, request.kind, how, asked.Job)
	return r.Desk.Wait(ctx, asked.Job)
}

func (r *Runner) submit(ctx context.Context, request request, asked *asking) error {
	brief, err := r.brief(request, asked)
	if err != nil {
		return err
	}
	_, err = r.Desk.Submit(ctx, delegation.Request{
		ID: asked.Job, Kind: request.kind, Session: request.agent, Text: brief, Attachments: request.attachments,
		Parent: r.Options.Parent, Timeout: r.Options.Timeout, IdleTimeout: r.Options.IdleTimeout,
	})
	return err
}

// collect records a job that has ended, and reads its report.
func (r *Runner) collect(job delegation.Job) (got answer, err error) {
	result := job.Reason
	if err = job.Err(); err == nil {
		got.job = job.ID
		got.report, err = r.Desk.Report(job.ID)
		got.tags = tags.Parse(got.report)
		result = resultOf(job.Kind, got.tags)
	}
	ended := fmt.Sprintf("%s%s: %s %s after %s", r.roundPrefix(), job.Session, job.Kind, job.Status, job.Ended.Sub(job.Created).Round(100*time.Millisecond))
	if result != "" {
		ended += ": " + result
	}
	if r.Verbose && got.report != "" {
		ended += "\n" + quote(excerpt(got.report))
	}
	r.Progress.Notef("%s", ended)
	return got, errors.Join(err, r.update(func() {
		if record := r.recordJob(job); job.Status == delegation.Completed {
			record.Result = result
		}
	}))
}

func (r *Runner) roundPrefix() string {
	if r.Iteration == 0 {
		return ""
	}
	return fmt.Sprintf("round %d: ", r.Iteration)
}

// NoteBlocked shows in the record that a job needs a person, or with an empty cause that it no longer does.
func (r *Runner) NoteBlocked(job, cause, attach string) {
	_ = r.update(func() { // the next save reports a full disk
		record := r.jobRecord(job)
		record.Blocked, record.Attach = cause, attach
	})
}

// cancelAsked ends the current step's jobs that are still open, and interrupts their agents.
func (r *Runner) cancelAsked(ctx context.Context) error {
	var running sync.WaitGroup
	failures := make(chan error, len(r.Asked))
	for _, asked := range r.Asked {
		running.Go(func() { failures <- r.cancel(ctx, asked.Job) })
	}
	running.Wait()
	var err error
	for range r.Asked {
		err = errors.Join(err, <-failures)
	}
	return err
}

func (r *Runner) cancel(ctx context.Context, id string) error {
	job, err := r.Desk.Cancel(ctx, id)
	if errors.Is(err, delegation.ErrNoJob) {
		return nil
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recordJob(job)
	return err
}
