package delegation

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/clock"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/workspace"
)

// The files of a job's folder.
const (
	jobFile      = "job.json"
	briefFile    = "brief.md"
	reportFile   = "report.md"
	answerFile   = "answer.md"
	eventsFile   = "events.ndjson"
	evidenceFile = "evidence.ndjson"
	activityFile = "activity"
)

const lockPatience = time.Minute

var (
	// ErrNoJob means that no job has the ID.
	ErrNoJob = errors.New("no such job")
	// errStale aborts an update whose job is no longer in the state that it expected.
	errStale = errors.New("the job has moved on")

	validID = text.Pattern(`^\w[\w-]*$`)
)

// store keeps one folder for each job. .mam/open-jobs/ indexes the open ones, so that old jobs cost nothing.
type store struct {
	root  workspace.Root
	clock clock.Clock
}

func (s store) since(moment time.Time) time.Duration { return s.clock.Now().Sub(moment) }

// Dir is a job's folder.
func (s store) Dir(id string) string { return filepath.Join(s.root.Jobs(), id) }

func (s store) path(id, file string) string { return filepath.Join(s.Dir(id), file) }
func (s store) index(id ...string) string {
	return s.root.State(append([]string{"open-jobs"}, id...)...)
}

// Load reads a job as it is stored.
func (s store) Load(id string) (Job, error) {
	var job Job
	err := fs.ErrNotExist
	if len(id) <= 64 && validID().MatchString(id) {
		err = statefile.ReadJSON(s.path(id, jobFile), jobVersion, &job)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return job, fmt.Errorf("%w: %q; `mam job list` shows the jobs", ErrNoJob, id)
	}
	statuses := []Status{Pending, Running, Completed, Errored, Cancelled}
	if err == nil && (job.ID != id || !slices.Contains(statuses, job.Status)) {
		err = statefile.Damaged(s.path(id, jobFile), "its id or status is wrong")
	}
	return job, err
}

// All lists every job that can be read, oldest first. The error names the others.
func (s store) All() ([]Job, error) { return s.loadEach(s.root.Jobs()) }

// stillOpen lists the jobs that are stored as open, oldest first.
func (s store) stillOpen() ([]Job, error) {
	jobs, err := s.loadEach(s.index())
	return slices.DeleteFunc(jobs, func(job Job) bool { return !job.Open() }), err
}

func (s store) loadEach(dir string) ([]Job, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	jobs := make([]Job, 0, len(entries))
	var spoilt error
	for _, entry := range entries {
		// A job is missing while it is being written, or if its submitter was killed first.
		if job, err := s.Load(entry.Name()); err == nil {
			jobs = append(jobs, job)
		} else if !errors.Is(err, ErrNoJob) {
			spoilt = errors.Join(spoilt, err)
		}
	}
	return jobs, spoilt
}

// add stores a new job. It is indexed first, so that no open job is ever missing from the index.
func (s store) add(job Job) error {
	if err := os.MkdirAll(s.index(), 0o700); err != nil {
		return err
	}
	entry, err := os.Create(s.index(job.ID))
	if err != nil {
		return err
	}
	_ = entry.Close()
	return statefile.WriteJSON(s.path(job.ID, jobFile), job)
}

// unindex may fail in an agent's sandbox. Whoever waits for the job does it again.
func (s store) unindex(id string) { _ = os.Remove(s.index(id)) }

// update is the compare-and-swap: change sees the job under its lock, and may refuse with an error.
func (s store) update(ctx context.Context, id string, change func(*Job) error) (Job, error) {
	held, err := lock.Acquire(context.WithoutCancel(ctx), s.path(id, "lock"), lock.Exclusive, lockPatience)
	if err != nil {
		return Job{}, err
	}
	defer held.Release()
	job, err := s.Load(id)
	if err != nil {
		return job, err
	}
	changed := job
	if err := change(&changed); err != nil {
		return job, err
	}
	if err := statefile.WriteJSON(s.path(id, jobFile), changed); err != nil {
		return job, err
	}
	return changed, nil
}

// end moves an open job to an end state. It gives errStale, and the job as it is, if that has happened already.
func (s store) end(ctx context.Context, id string, end ending) (Job, error) {
	job, err := s.update(ctx, id, func(job *Job) error {
		if !job.Open() {
			return errStale
		}
		*job = end.applyTo(*job)
		job.Ended = s.clock.Now()
		if end.status == Completed {
			if err := s.seal(*job, end.report); err != nil {
				return err
			}
		}
		s.log(id, string(end.status), end.reason)
		return nil
	})
	if err == nil {
		s.unindex(id)
	}
	return job, err
}

// Remove deletes the folder of a job that has ended.
func (s store) Remove(id string) error {
	if job, err := s.Load(id); errors.Is(err, ErrNoJob) || err == nil && job.Open() {
		return nil
	} else if err != nil {
		return err
	}
	return os.RemoveAll(s.Dir(id))
}
