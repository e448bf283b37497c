package delegation

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/parallel"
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
	// CountLater lets Run return without the job's tokens, where the CLI records them some time after the turn.
	CountLater bool
}

// Draft returns the job and the brief that Submit would store, and writes nothing.
func (s *Service) Draft(ctx context.Context, request Request) (Job, string, error) {
	rows, err := registry.Load(s.root)
	if err != nil {
		return Job{}, "", err
	}
	row, err := rows.Get(request.Session)
	if err != nil {
		return Job{}, "", err
	}
	a, err := s.team.Bind(row)
	if err != nil {
		return Job{}, "", err
	}
	if err := a.CheckFit(); err != nil {
		return Job{}, "", err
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
		Version:            jobVersion,
		ID:                 cmp.Or(request.ID, NewID()),
		Kind:               cmp.Or(request.Kind, Task),
		Session:            row.Name,
		Status:             Pending,
		Parent:             request.Parent,
		Created:            s.clock.Now(),
		Clock:              s.clock.Awake(),
		Process:            row.Process(),
		Submitter:          self,
		ByMessage:          a.Kind.ReportsByMessage(row.Settings.Permissions),
		TimeoutSeconds:     cmp.Or(request.Timeout, DefaultTimeout).Seconds(),
		IdleTimeoutSeconds: request.IdleTimeout.Seconds(),
	}
	job.ByMarkedMessage = a.Kind.AnswersByMessage && !job.ByMessage && s.mode == modeOn
	if err := s.root.RefuseDuringReset(); err != nil {
		return job, "", err
	}
	if err := s.assignParent(ctx, &job, rows); err != nil {
		return job, "", err
	}
	limited, err := withLimits(request.Text, a.Instance)
	if err != nil {
		return job, "", err
	}
	brief, err := s.brief(job, a, limited)
	return job, brief, err
}

// Submit stores a job as pending. The same process must go on to Wait or Deliver, or the job is abandoned.
func (s *Service) Submit(ctx context.Context, request Request) (Job, error) {
	// An agent on standby may still be getting its pane and its row.
	if _, err := s.team.StandbyOf(request.Session); err != nil {
		return Job{}, err
	}
	admission, err := s.root.Admit(ctx)
	if err != nil {
		return Job{}, err
	}
	defer admission.Release()
	job, brief, err := s.Draft(ctx, request)
	if err == nil && job.From != "" {
		// If A delegates to B while B delegates to A, both pass the deadlock check. Repeat the check under the lock.
		tree, locked := lock.Acquire(ctx, s.root.Lock("job-tree"), lock.Exclusive, lockPatience)
		if errors.Is(locked, syscall.EROFS) {
			const message = "%s cannot hand out a job from inside its sandbox; give it the permissions full: %w"
			return job, fault.Refused.Errorf(message, job.From, locked)
		} else if locked != nil {
			return job, locked
		}
		defer tree.Release()
		job, brief, err = s.Draft(ctx, request)
	}
	if err != nil {
		return job, err
	}
	if err = s.writeFolder(job, brief, request.Attachments); err == nil {
		// A reset that began meanwhile may not have seen this job.
		err = s.root.RefuseDuringReset()
	}
	if err != nil {
		_ = os.RemoveAll(s.Dir(job.ID))
		s.unindex(job.ID)
	}
	return job, err
}

func (s *Service) writeFolder(job Job, brief string, attachments []string) error {
	if err := os.MkdirAll(s.Dir(job.ID), 0o700); err != nil {
		return err
	}
	// Each job has its own copies, so that no agent can change what another is shown.
	for _, source := range attachments {
		if err := statefile.Copy(source, s.path(job.ID, filepath.Base(source))); err != nil {
			return err
		}
	}
	// Nothing reads the brief before its job is delivered, so the two files are flushed side by side.
	var writes parallel.Group
	writes.Go(func() error { return statefile.Write(s.path(job.ID, briefFile), []byte(brief)) })
	added := s.add(job)
	return cmp.Or(writes.Wait(), added)
}

// Run submits a job and waits for it. The error also says why a job that ended was not completed.
// A signal cancels the job.
func (s *Service) Run(ctx context.Context, request Request) (Job, error) {
	return s.run(ctx, request, s.blockedWait)
}

func (s *Service) run(ctx context.Context, request Request, blockedWait time.Duration) (Job, error) {
	job, err := s.Submit(ctx, request)
	if err != nil {
		return job, err
	}
	ended, err := s.follow(ctx, job.ID, waitOptions{countLater: request.CountLater, blockedWait: blockedWait})
	if err == nil {
		return ended, ended.Err()
	}
	if fault.KindOf(err) != fault.NeedsPerson || ended.Status == Pending {
		_, cancelled := s.Cancel(ctx, job.ID)
		err = errors.Join(err, cancelled)
	}
	return ended, err
}
