package loop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/delegation"
)

// The files that every run promotes.
const (
	RecordFile  = "run.json"
	SummaryFile = "summary.md"
	DiffFile    = "changes.diff"
)

// complete ends a run that reached its goal. The checkpoint goes last, so a crash on the way can be resumed.
func (r *Runner) complete(ctx context.Context) error {
	r.Timestamp = time.Now()
	if err := r.promote(ctx); err != nil {
		return err
	}
	if err := os.Remove(r.Paths.Checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.RemoveAll(r.workFile(""))
	for _, id := range r.CreatedJobs {
		if r.Options.Cleanup {
			if err := r.Desk.Remove(id); err != nil {
				r.Progress.Notef("warning: --cleanup left a job: %v", err)
			}
		}
	}
	return nil
}

// suspend ends a run that did not, and keeps what --resume needs.
func (r *Runner) suspend(ctx context.Context) error {
	// A commit up to here is the creator's. One after it is the user's, who thereby accepts the tree.
	if head, err := r.changes.Head(ctx); err == nil {
		r.Head = head
	}
	err := errors.Join(r.save(), r.promote(ctx))
	if r.Options.Mode != Full && err == nil {
		err = errors.Join(os.Remove(r.Paths.Checkpoint), os.RemoveAll(r.workFile("")))
	}
	return err
}

// promote is phase 4. The run's folder appears whole or not at all.
func (r *Runner) promote(ctx context.Context) error {
	if err := prepareReports(r.Paths.Reports); err != nil {
		return err
	}
	target, staging := filepath.Join(r.Paths.Reports, r.Run), filepath.Join(r.Paths.Reports, ".staging")
	staged := filepath.Join(staging, "new")
	defer func() { _ = os.RemoveAll(staging) }()
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(staged, 0o700)); err != nil {
		return err
	}
	if err := r.stage(ctx, staged); err != nil {
		return err
	}
	if err := os.Rename(target, filepath.Join(staging, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(staged, target)
}

// prepareReports has git ignore a new reports folder. Once it holds anything, that is the user's choice.
func prepareReports(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return statefile.Write(filepath.Join(dir, ".gitignore"), []byte("*\n"))
}

func (r *Runner) stage(ctx context.Context, dir string) error {
	files := map[string]string{SummaryFile: r.Summary(), "plan.md": r.CurrentPlan}
	for _, job := range r.Jobs {
		if job.Status == delegation.Completed && job.Kind != delegation.Plan && job.Kind != delegation.Refine {
			// A report that was removed is no reason to lose the rest.
			files[fmt.Sprintf("%s-%s.md", job.Kind, fileName(job.Agent))], _ = r.Desk.Report(job.ID)
		}
	}
	var group errgroup.Group
	for name, content := range files {
		if content != "" {
			group.Go(func() error { return statefile.Write(filepath.Join(dir, name), []byte(content)) })
		}
	}
	group.Go(func() error { return statefile.WriteJSON(filepath.Join(dir, RecordFile), r.Record) })
	if r.Tree != "" {
		group.Go(func() error { return r.changes.SaveDiff(ctx, r.BaseTree, r.Tree, filepath.Join(dir, DiffFile)) })
	}
	return group.Wait()
}

// fileName fits an agent's name, which an older registry did not check, into one part of a path.
func fileName(name string) string {
	const limit = 200
	return strings.ToValidUTF8(strings.ReplaceAll(name[max(0, len(name)-limit):], "/", "-"), "")
}
