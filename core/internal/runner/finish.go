package runner

import (
	"context"
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

// finish exports a run that has ended. A run that has reached its goal is saved as such only once its reports are
// out, and loses its checkpoint last, so a crash on the way can be resumed.
func (r *Runner) finish(ctx context.Context) {
	r.leave(ctx)
	r.abortOn(r.recordAndExport(ctx))
	r.abortOn(r.Store.Save(r.state))
	if r.state.Outcome.Reached() || r.state.Options.Mode != loop.Full {
		r.abortOn(r.Store.Close(r.state.Record))
	}
	if r.state.Outcome.Reached() && r.state.Options.Cleanup {
		r.removeJobs()
	}
}

// recordAndExport updates the record of unapproved edits while it exports the reports.
func (r *Runner) recordAndExport(ctx context.Context) error {
	var remarks []string
	var work parallel.Group
	ended := r.state
	work.Go(func() (err error) {
		remarks, err = r.tree.end(ctx, ended)
		return err
	})
	work.Go(func() error {
		r.OnOutcome()
		return nil
	})
	err := r.takeEditedPlan()
	if err == nil { // An edit that cannot be read stays where it is, for the user to mend.
		err = r.export(ctx, r.state.Record)
	}
	// After a failure, the record counts too much as unapproved, which is no reason to change the outcome.
	if err := work.Wait(); err != nil {
		r.User.Notef("warning: the next run may have these edits reviewed again: %v", err)
	}
	for _, remark := range remarks {
		r.apply(loop.Remarked{Text: remark})
	}
	if err != nil || len(remarks) == 0 {
		return err
	}
	return r.export(ctx, r.state.Record) // Remarks are rare, so the first export has not waited for them.
}

func (r *Runner) export(ctx context.Context, record loop.Record) error {
	texts := map[string]string{runstore.SummaryFile: r.Summarize(record), planFile: record.CurrentPlan}
	for _, job := range record.Jobs {
		if job.Status == delegation.Completed && job.Kind != delegation.Plan && job.Kind != delegation.Refine {
			// A report that was removed is no reason to lose the rest.
			texts[fmt.Sprintf("%s-%s.md", job.Kind, fileName(job.Agent))], _ = r.Jobs.Report(job.ID)
		}
	}
	return r.Store.Export(record, texts, func(path string) error {
		shown := r.Store.File(record.Run, runstore.DiffFile)
		return r.tree.diffs.copy(ctx, record.BaseTree, record.Tree, shown, path)
	})
}

// fileName fits an agent's name, which a registry that was written by hand may not limit, into one part of a path.
func fileName(name string) string {
	const limit = 200
	return strings.ToValidUTF8(strings.ReplaceAll(name[max(0, len(name)-limit):], "/", "-"), "")
}

func (r *Runner) removeJobs() {
	for _, id := range r.state.CreatedJobs {
		if err := r.Jobs.Remove(id); err != nil {
			r.User.Notef("warning: --cleanup left a job: %v", err)
		}
	}
}
