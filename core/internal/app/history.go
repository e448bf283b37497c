package app

import (
	"context"
	"slices"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

func openRepo(ctx context.Context, root workspace.Root, dir string) (*changes.Repo, error) {
	return runner.OpenChanges(ctx, root, loop.Options{Dir: dir})
}

// recoverParked brings back the state of the parked runs that `git clean` has removed, and lists all parked runs.
func recoverParked(ctx context.Context, root workspace.Root) ([]string, error) {
	repo, err := openRepo(ctx, root, root.Dir)
	if err != nil {
		return nil, nil // The control root need not be a repository if the creator works in one below it.
	}
	return runstore.In(root).Recover(ctx, repo.ParkedFolder())
}

// recoverRun finds a run, even a parked one whose state has been removed.
func recoverRun(ctx context.Context, root workspace.Root, name string) (runstore.Run, error) {
	if _, err := recoverParked(ctx, root); err != nil {
		return runstore.Run{}, err
	}
	return runstore.In(root).Find(name)
}

// GoingRuns lists the runs that hold the lock of a working tree, the main tree's first.
func GoingRuns(root workspace.Root) (going []loop.Record) {
	for _, tree := range root.TreeLocks() {
		holder, _ := tree.Holder()
		if holder.Run == "" || isListed(going, holder.Run) {
			continue
		}
		if state, err := runstore.In(root).Load(holder.Run); err == nil {
			going = append(going, state.Record)
		}
	}
	return going
}

func isListed(records []loop.Record, run string) bool {
	return slices.ContainsFunc(records, func(record loop.Record) bool { return record.Run == run })
}

// marked is a summary that says whether its run is one of those that are going.
func marked(summary runstore.Summary, going []loop.Record) runstore.Summary {
	if summary.Outcome == "" && isListed(going, summary.Run) {
		summary.Going, summary.Next = true, "mam loop wait "+runstore.ShortID(summary.Run)
	}
	return summary
}

// ListRuns lists the latest runs, the newest first, and after them the older ones that are parked. A limit of 0 lists
// all. It reports whether it has left any out.
func ListRuns(ctx context.Context, root workspace.Root, limit int) (runs []runstore.Summary, more bool, err error) {
	parked, err := recoverParked(ctx, root)
	store, going := runstore.In(root), GoingRuns(root)
	runs = []runstore.Summary{}
	for run, unread := range store.Latest() {
		if more = limit > 0 && len(runs) == limit; more {
			break
		}
		if unread == nil { // A spoilt old run hides no other.
			runs = append(runs, marked(store.Summarize(run.Record), going))
			parked = slices.DeleteFunc(parked, func(id string) bool { return id == run.Run })
		}
	}
	for _, id := range slices.Backward(parked) {
		if run, unread := store.Find(id); unread == nil && run.Parked {
			runs = append(runs, store.Summarize(run.Record))
		}
	}
	return runs, more, err
}

// Activity is what `mam status` shows besides the team.
type Activity struct {
	Runs []runstore.Summary `json:"runs,omitempty"`
	// Queues are those with tasks left.
	Queues []runstore.Queue `json:"queues,omitempty"`
}

// ActivityIn reads nothing of the runs that are over, except for the tasks of an unfinished queue.
func ActivityIn(root workspace.Root) Activity {
	store, going := runstore.In(root), GoingRuns(root)
	var activity Activity
	for _, record := range going {
		activity.Runs = append(activity.Runs, marked(store.Summarize(record), going))
	}
	for _, queue := range store.Queues() {
		if queue.Left() == 0 {
			continue
		}
		queue = store.Refreshed(queue)
		for i, task := range queue.Tasks {
			queue.Tasks[i].Summary = marked(task.Summary, going)
		}
		queue.Unlisted = nil
		activity.Queues = append(activity.Queues, queue)
	}
	return activity
}
