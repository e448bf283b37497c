package delegation

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/registry"
)

// DefaultTimeout is for a request that names none.
const DefaultTimeout = time.Hour

// Request is a job to submit.
type Request struct {
	// ID is for a caller that must record it before the job exists.
	ID      string
	Kind    Kind
	Session string
	Text    string
	// Attachments are files that appear in the job's folder under their base names.
	Attachments []string
	Parent      string
	Timeout     time.Duration
	IdleTimeout time.Duration
}

// Draft returns the job and the brief that Submit would store, and writes nothing.
func (d *Desk) Draft(ctx context.Context, request Request) (Job, string, error) {
	rows, err := registry.Load(d.root)
	if err != nil {
		return Job{}, "", err
	}
	row, err := rows.Get(request.Session)
	if err != nil {
		return Job{}, "", err
	}
	a, err := d.Team.Bind(row)
	if err != nil {
		return Job{}, "", err
	}
	if !a.Alive() {
		return Job{}, "", a.NotRunning()
	}
	// Asking the server costs a call, so it is asked only where its executable is missing.
	if _, missing := exec.LookPath(row.Mux); missing != nil {
		if _, err := a.Server.Panes(ctx); err != nil {
			return Job{}, "", err
		}
	}
	self, err := proc.Identify(os.Getpid())
	if err != nil {
		return Job{}, "", err
	}
	job := Job{
		Version: jobVersion, ID: cmp.Or(request.ID, NewID()), Kind: cmp.Or(request.Kind, Task), Session: row.Name,
		Status: Pending, Parent: request.Parent, Created: time.Now(), Clock: proc.Awake(), Process: row.Process(), Submitter: self,
		ByMessage:      a.Kind.Traits().AnswersByMessage && row.Settings.Permissions == registry.ReadOnly,
		TimeoutSeconds: cmp.Or(request.Timeout, DefaultTimeout).Seconds(), IdleTimeoutSeconds: request.IdleTimeout.Seconds(),
	}
	if err := d.root.RefuseDuringReset(); err != nil {
		return job, "", err
	}
	if err := d.place(ctx, &job, rows); err != nil {
		return job, "", err
	}
	brief, err := d.brief(job, request.Text)
	return job, brief, err
}

// Submit stores a job as pending. The same process must go on to Wait or Deliver, or the job is abandoned.
func (d *Desk) Submit(ctx context.Context, request Request) (Job, error) {
	admission, err := d.root.Admit(ctx)
	if err != nil {
		return Job{}, err
	}
	defer admission.Release()
	job, brief, err := d.Draft(ctx, request)
	if err == nil && job.From != "" {
		// Two agents may each be closing half a circle: look again, one at a time.
		tree, locked := lock.Acquire(ctx, d.root.Lock("job-tree"), lock.Exclusive, lockPatience)
		if locked != nil {
			return job, locked
		}
		defer tree.Release()
		job, brief, err = d.Draft(ctx, request)
	}
	if err != nil {
		return job, err
	}
	if err = d.store(job, brief, request.Attachments); err == nil {
		err = d.root.RefuseDuringReset() // a reset that began meanwhile may not have seen this job
	}
	if err != nil {
		_ = os.RemoveAll(d.Dir(job.ID))
		d.unindex(job.ID)
	}
	return job, err
}

func (d *Desk) store(job Job, brief string, attachments []string) error {
	if err := os.MkdirAll(d.Dir(job.ID), 0o700); err != nil {
		return err
	}
	for _, source := range attachments {
		if err := copyFile(source, d.path(job.ID, filepath.Base(source))); err != nil {
			return err
		}
	}
	if err := statefile.Write(d.path(job.ID, briefFile), []byte(brief)); err != nil {
		return err
	}
	return d.add(job)
}

// copyFile gives each job its own copy, so that no agent can change what another is shown.
func copyFile(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// Run submits a job and waits for it. The error also says why a job that ended was not completed.
// A signal cancels the job.
func (d *Desk) Run(ctx context.Context, request Request) (Job, error) {
	job, err := d.Submit(ctx, request)
	if err != nil {
		return job, err
	}
	ended, err := d.Wait(ctx, job.ID)
	if err == nil {
		return ended, ended.Err()
	}
	if fault.KindOf(err) != fault.NeedsPerson || ended.Status == Pending {
		_, cancelled := d.Cancel(ctx, job.ID)
		err = errors.Join(err, cancelled)
	}
	return ended, err
}
