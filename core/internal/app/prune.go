package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// Pruned is what Prune has removed, or would remove.
type Pruned struct {
	Runs      []string `json:"runs"`
	Jobs      []string `json:"jobs"`
	Worktrees []string `json:"worktrees"`
	// Snapshots counts the files of the snapshot store.
	Snapshots int `json:"snapshots"`
}

// pruning is one call of Prune.
type pruning struct {
	*App
	Pruned
	repo   *changes.Repo
	before time.Time
	// keptJobs and keptTrees belong to the runs that stay.
	keptJobs  map[string]bool
	keptTrees []string
	// sheltered are the runs of which git keeps a parked copy.
	sheltered []string
	// runsIn holds the runs of each worktree by its branch, the latest first.
	runsIn map[string][]loop.Record
	// spoilt is set if a run cannot be read, so that nothing says which jobs, snapshots and worktree it needs.
	spoilt bool
}

// Prune removes the runs, jobs and snapshots that are older than age, and the worktrees whose change has landed.
// It keeps every run that is parked, can be resumed, or has a commit that is yet to land.
func (a *App) Prune(ctx context.Context, age time.Duration, dryRun bool) (Pruned, error) {
	// No run can start meanwhile: one in a worktree needs git's lock, and every other the loop lock.
	held, err := a.Root.LoopLock().Take(ctx, workspace.HolderLoop)
	if err != nil {
		return Pruned{}, err
	}
	defer held.Release()
	git, err := a.lockGit(ctx)
	if err != nil {
		return Pruned{}, err
	}
	defer git.Release()
	for _, tree := range a.Root.TreeLocks()[1:] {
		if holder, going := tree.Holder(); going {
			return Pruned{}, holder.Refusal()
		}
	}
	p := pruning{
		App: a, before: time.Now().Add(-age), keptJobs: map[string]bool{}, runsIn: map[string][]loop.Record{},
		Pruned: Pruned{Runs: []string{}, Jobs: []string{}, Worktrees: []string{}},
	}
	if p.repo, err = openRepo(ctx, a.Root, a.Root.Dir); err != nil {
		return Pruned{}, err
	}
	if err := p.chooseRuns(ctx); err != nil {
		return Pruned{}, err
	}
	var snapshots []string
	if !p.spoilt {
		if snapshots, err = p.repo.OldSnapshotFiles(ctx, p.keptTrees, p.before); err != nil {
			return Pruned{}, err
		}
		p.Snapshots = len(snapshots)
		p.chooseJobs()
		p.pruneWorktrees(ctx, dryRun)
	}
	if dryRun {
		return p.Pruned, nil
	}
	return p.Pruned, p.remove(ctx, snapshots)
}

func (p *pruning) chooseRuns(ctx context.Context) (err error) {
	store := p.runs()
	if p.sheltered, err = recoverParked(ctx, p.Root); err != nil {
		return err
	}
	// A queue must still find the run of a task that it has not finished, or it would repeat the task.
	needed := map[string]bool{}
	for _, queue := range store.Queues() {
		for _, task := range slices.Concat(queue.Tasks, queue.Unlisted) {
			needed[task.Run] = task.InProgress()
		}
	}
	for run, err := range store.Latest() {
		if err != nil {
			p.spoilt = true
			p.user.Notef("warning: jobs, snapshots and worktrees stay, because a run cannot be read: %v", err)
			continue
		}
		p.runsIn[run.Options.Worktree] = append(p.runsIn[run.Options.Worktree], run.Record)
		isNew := !run.Timestamp.Before(p.before)
		resumable := store.Resumable(run.Record) && !p.isGivenUp(ctx, run.Record)
		if isNew || needed[run.Run] || resumable || p.awaitsLanding(ctx, run.Record) {
			p.keep(run.Record)
		} else {
			p.Runs = append(p.Runs, run.Run)
		}
	}
	return nil
}

// isGivenUp reports whether the user has deleted the ref of a parked run.
func (p *pruning) isGivenUp(ctx context.Context, run loop.Record) bool {
	state, err := p.runs().Load(run.Run)
	return err == nil && state.Parked && !state.Restoring() && p.repo.LacksParked(ctx, run.Run)
}

// awaitsLanding is false too for a commit that came along with a later one, or that the user has merged with git.
func (p *pruning) awaitsLanding(ctx context.Context, run loop.Record) bool {
	last := p.runsIn[run.Options.Worktree][0]
	cameAlong := last.Commit != "" && !p.runs().AwaitsLanding(last) && p.repo.IsAncestor(ctx, run.Commit, last.Commit)
	return p.runs().AwaitsLanding(run) && !cameAlong && !p.repo.IsAncestor(ctx, run.Commit, "HEAD")
}

func (p *pruning) keep(run loop.Record) {
	for _, job := range run.Jobs {
		p.keptJobs[job.ID] = true
	}
	state, _ := p.runs().Load(run.Run)
	trees := []string{run.BaseTree, run.Tree, run.Steps.Base, state.NextBase, state.LastTree, state.Restore.Onto}
	for _, verdict := range run.ReviewStatus {
		trees = append(trees, verdict.Tree, verdict.BaseTree)
	}
	p.keptTrees = append(p.keptTrees, slices.DeleteFunc(trees, func(tree string) bool { return tree == "" })...)
}

func (p *pruning) chooseJobs() {
	jobs, err := p.App.Jobs.All()
	if err != nil {
		p.user.Notef("warning: a job that cannot be read stays: %v", err)
	}
	for _, job := range jobs {
		if !job.Open() && job.Ended.Before(p.before) && !p.keptJobs[job.ID] {
			p.Pruned.Jobs = append(p.Pruned.Jobs, job.ID)
		}
	}
}

// pruneWorktrees removes a worktree only if it holds nothing but a commit that has landed. Its branch stays.
func (p *pruning) pruneWorktrees(ctx context.Context, dryRun bool) {
	for _, branch := range slices.Sorted(maps.Keys(p.runsIn)) {
		last := p.runsIn[branch][0]
		dir, owner := last.Options.Dir, last.Options.Owner
		if branch == "" || last.Commit == "" || !slices.Contains(p.Runs, last.Run) || !p.isUnused(ctx, last) {
			continue
		}
		if err := checkIgnoredFiles(ctx, dir, p.runsIn[branch]); err != nil {
			p.user.Notef("warning: %s stays: %v", dir, err)
			continue
		}
		if !dryRun {
			err := p.dismissOwnAgents(ctx, owner)
			if err == nil {
				err = changes.RemoveWorktree(ctx, p.Root.Dir, dir)
			}
			if err != nil {
				p.user.Notef("warning: %s stays: %s", dir, text.Line(err.Error(), 300))
				continue
			}
			p.ForgetSetup(dir)
			_ = p.runs().OfWorktree(branch).RemoveLooseFiles()
		}
		p.Worktrees = append(p.Worktrees, dir)
	}
}

// checkIgnoredFiles names the ignored files of a worktree that were written while none of its runs was going, such as
// a .env that the user has copied there. git would delete them with the worktree. The oldest run covers the set-up.
func checkIgnoredFiles(ctx context.Context, dir string, runs []loop.Record) error {
	own, err := changes.IgnoredFiles(ctx, dir, func(written time.Time) bool {
		during := func(run loop.Record) bool { return written.After(run.Started) && written.Before(run.Timestamp) }
		return written.After(runs[len(runs)-1].Timestamp) && !slices.ContainsFunc(runs, during)
	})
	if len(own) > 0 {
		return fmt.Errorf("it holds ignored files that no run wrote: %s", changes.NameFiles(own))
	}
	return err
}

// isUnused reports whether a worktree is as its last run left it, and is no other agent's place of work.
func (p *pruning) isUnused(ctx context.Context, last loop.Record) bool {
	others, unread := p.rowsWhere(func(row registry.Row) bool {
		return row.Status != registry.Terminated && row.Owner != last.Options.Owner && row.WorksIn(last.Options.Dir)
	})
	repo, err := openRepo(ctx, p.Root, last.Options.Dir)
	if err != nil || unread != nil || len(others) > 0 {
		return false
	}
	head, _ := repo.Head(ctx)
	uncommitted, err := repo.Uncommitted(ctx, changes.Local{})
	return head == last.Commit && err == nil && len(uncommitted) == 0
}

// remove begins with the runs, so that no run that stays after a crash lacks its jobs or snapshots.
func (p *pruning) remove(ctx context.Context, snapshots []string) error {
	store := p.runs()
	for _, queue := range store.Queues() { // A queue keeps the last word on each task, so that it repeats none.
		if err := store.SaveQueue(store.Refreshed(queue)); err != nil {
			return err
		}
	}
	tracked, err := changes.TrackedBelow(ctx, p.Root.Reports())
	if err != nil {
		return err
	}
	committedExports := map[string]bool{}
	for _, file := range tracked {
		run, _, _ := strings.Cut(file, "/")
		committedExports[run] = true
	}
	for _, run := range p.Runs { // Otherwise a parked run would be recovered from git's folder.
		if slices.Contains(p.sheltered, run) {
			err = errors.Join(err, p.repo.DropParked(ctx, run))
		}
	}
	if err != nil {
		return err
	}
	if err := store.Remove(ctx, p.Runs, committedExports); err != nil {
		return err
	}
	for _, id := range p.Pruned.Jobs {
		err = errors.Join(err, p.App.Jobs.Remove(id))
	}
	for _, file := range snapshots {
		err = errors.Join(err, os.Remove(file))
	}
	return err
}
