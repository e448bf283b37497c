package delegation

import (
	"context"
	"errors"
	"time"

	"multi-agent-mux/core/internal/base/clock"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

const defaultBlockedWait = 10 * time.Minute

// roster is what jobs need of the team.
type roster interface {
	Agent(name string) (session.Agent, error)
	Bind(row registry.Row) (session.Agent, error)
	Follow(ctx context.Context, a *session.Agent, stored bool) error
	StandbyOf(name string) (*session.Standby, error)
	LockFile(purpose, name string) string
}

// Service submits, watches and ends the jobs of one team. Its methods may be called concurrently.
type Service struct {
	store
	team  roster
	notef func(format string, args ...any)
	mode  mode
	// blockedWait is how long a waiter stays with an agent that needs a person.
	blockedWait time.Duration
}

// NewService reads the settings for jobs. It also tells the team how to cancel the jobs of an agent that it stops.
func NewService(team *session.Team) (*Service, error) {
	chosen, err := team.Settings.Choice("MAM_AUTOCOMPLETE", string(modeOn), string(modeShadow), string(modeOff))
	if err != nil {
		return nil, err
	}
	blockedWait, err := team.Settings.Seconds("MAM_BLOCKED_WAIT_S", defaultBlockedWait)
	if err != nil {
		return nil, err
	}
	service := &Service{
		store: store{root: team.Root, clock: clock.System{}},
		team:  team,
		// The function is looked up at each call, because a live view replaces it while it is on screen.
		notef:       func(format string, args ...any) { team.Notef(format, args...) },
		mode:        mode(chosen),
		blockedWait: blockedWait,
	}
	team.CancelJobs = service.cancelJobsOf
	return service, nil
}

// access says whether looking at a job may write to its folder. Commands that only show things must not write,
// because they also run in a reviewer's read-only sandbox.
type access bool

const (
	readOnly  access = false
	readWrite access = true
)

// Peek returns a job as the evidence has it, and writes nothing.
func (s *Service) Peek(ctx context.Context, id string) (Job, error) {
	return s.current(ctx, id, readOnly)
}

// EndIfFinished is Peek, and also stores the end of a job that has ended by the evidence.
func (s *Service) EndIfFinished(ctx context.Context, id string) (Job, error) {
	return s.current(ctx, id, readWrite)
}

// current loads a job and brings it up to date with the evidence.
func (s *Service) current(ctx context.Context, id string, access access) (Job, error) {
	job, err := s.Load(id)
	if err != nil || !job.Open() {
		return job, err
	}
	w, err := s.watch(job, access)
	if err != nil {
		return job, err
	}
	decided, err := w.judge(ctx, job)
	if err != nil || decided.end == nil {
		return job, err
	}
	if access == readOnly {
		return decided.end.applyTo(job), nil
	}
	return s.finish(ctx, job, *decided.end)
}

// OpenJobs lists the jobs that are open by the evidence, oldest first, and writes nothing.
func (s *Service) OpenJobs(ctx context.Context) ([]Job, error) {
	open, _, err := s.splitOpen(ctx, readOnly)
	return open, err
}

// Overdue lists the jobs that are stored as open though they have ended. Unless dryRun, it records their end.
func (s *Service) Overdue(ctx context.Context, dryRun bool) ([]Job, error) {
	_, ended, err := s.splitOpen(ctx, access(!dryRun))
	return ended, err
}

// splitOpen sorts the jobs that are stored as open into those that really are, and those that have ended.
func (s *Service) splitOpen(ctx context.Context, access access) (open, ended []Job, err error) {
	stored, err := s.stillOpen()
	if err != nil {
		return nil, nil, err
	}
	for _, job := range stored {
		job, err := s.current(ctx, job.ID, access)
		switch {
		case errors.Is(err, ErrNoJob):
			// Its folder was removed meanwhile.
		case err != nil:
			return nil, nil, err
		case job.Open():
			open = append(open, job)
		default:
			ended = append(ended, job)
		}
	}
	return open, ended, nil
}
