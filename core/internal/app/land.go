package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// Landed is what has come of bringing a run's commit onto the current branch.
type Landed struct {
	Run string
	// Commit is the approved commit that holds the change. It is empty if the combined tree was not approved.
	Commit string
	// Already is set if the branch had the change before. Copied is set too if it has that change but not Commit.
	Already, Copied bool
	// Review is the run that judged the combined tree, if one was needed.
	Review *EndedRun
}

// Land brings the commit of the named run, or of the latest one that awaits it, onto the caller's branch.
func (a *App) Land(ctx context.Context, name string, request RunRequest) (landed Landed, err error) {
	source, err := a.runToLand(ctx, name)
	if err != nil {
		return landed, err
	}
	locked, err := a.lockStore(ctx, request, "")
	if err != nil {
		return landed, err
	}
	defer locked.release()
	request.held, request.dir = locked.locks[0], a.Root.CallersTree()
	repo, err := openRepo(ctx, a.Root, request.dir)
	if err != nil {
		return landed, err
	}
	landing := a.runs().LandingOf(source.Run)
	a.tidyBeforeLanding(ctx, source.Record, landing, request.dir)
	for _, commit := range []string{source.Commit, landing.Commit} {
		if commit != "" && repo.IsAncestor(ctx, commit, "HEAD") {
			if source.Options.Dir != request.dir {
				err = a.runs().SaveLanding(source.Run, runstore.Landing{Commit: commit})
			}
			return Landed{Run: source.Run, Commit: commit, Already: true}, err
		}
	}
	earlier := a.comingAlong(ctx, repo, source.Record)
	if !a.bringsOnlyApproved(ctx, repo, source.Record) {
		request.Task, request.summary = describeLanding(append(earlier, source.Record))
		landed, err = a.landCombined(ctx, repo, source.Record, request)
	} else if err = a.lockTree(ctx, locked, request.dir); err == nil {
		if err = repo.FastForward(ctx, source.Commit); err == nil {
			landed = Landed{Run: source.Run, Commit: source.Commit}
			err = a.runs().SaveLanding(source.Run, runstore.Landing{Commit: source.Commit})
		}
	}
	for _, run := range earlier {
		if landed.Commit != "" {
			err = errors.Join(err, a.runs().SaveLanding(run.Run, runstore.Landing{Commit: landed.Commit}))
		}
	}
	return landed, err
}

// comingAlong lists the runs, the oldest first, whose commits lie below that of source and are yet to land. The
// earlier tasks of a queue are such runs.
func (a *App) comingAlong(ctx context.Context, repo *changes.Repo, source loop.Record) (runs []loop.Record) {
	commits, _ := repo.TrailedCommits(ctx, "HEAD.."+source.Commit) // The landing itself reports a failure of git.
	for _, commit := range slices.Backward(commits) {
		run, err := a.runs().Find(commit.Run)
		if err == nil && run.Commit == commit.ID && run.Run != source.Run && a.runs().AwaitsLanding(run.Record) {
			runs = append(runs, run.Record)
		}
	}
	return runs
}

// describeLanding names every task in the change, since reviewers would otherwise object to those that it left out.
func describeLanding(runs []loop.Record) (task, summary string) {
	if len(runs) == 1 {
		return runs[0].Options.Task, runs[0].CreatorSummary
	}
	task = fmt.Sprintf("Land %d tasks\n", len(runs))
	for i, run := range runs {
		task += fmt.Sprintf("\n%d. %s", i+1, strings.ReplaceAll(run.Options.Task, "\n", "\n   "))
	}
	return task, "Each task was approved by itself, on another branch."
}

// tidyBeforeLanding is for what nothing resumes: a run or a landing that was killed after its commit, and a landing
// that was killed while it started its agents.
func (a *App) tidyBeforeLanding(ctx context.Context, source loop.Record, landing runstore.Landing, dir string) {
	if current, _ := a.runs().Current(loop.Full); current.Options.Owner != landingOwner(dir) {
		a.releaseOwnAgents(ctx, loop.Record{Options: loop.Options{Owner: landingOwner(dir)}}, true)
	}
	if earlier, err := a.runs().Load(landing.Run); err == nil && earlier.Commit != "" {
		a.tidyAfterKill(ctx, earlier.Record)
	}
	// The lock would refuse a run that starts in the worktree just now, so it is taken only if there is a need.
	left, _ := a.rowsWhere(func(row registry.Row) bool {
		return row.Owner != "" && row.Status == registry.Running && row.WorksIn(source.Options.Dir)
	})
	if len(left) == 0 || source.Options.Worktree == "" {
		return
	}
	if held, err := a.runs().OfWorktree(source.Options.Worktree).Lock().Take(ctx, workspace.HolderLoop); err == nil {
		defer held.Release()
		a.tidyAfterKill(ctx, source)
	}
}

func (a *App) runToLand(ctx context.Context, name string) (run runstore.Run, err error) {
	if name != "" {
		run, err = recoverRun(ctx, a.Root, name)
	} else if run, err = a.runs().Last(func(run runstore.Run) bool {
		return a.runs().AwaitsLanding(run.Record)
	}); errors.Is(err, runstore.ErrNoRun) {
		err = errors.New("no worktree run has a commit that is yet to land; name a run from `mam runs`")
	}
	if err == nil && (run.Commit == "" || run.Approval().Covers(run.Tree) != nil) {
		err = fault.Refused.Errorf("run %s has no approved commit to land (%s); runs with --worktree or --commit "+
			"make one", run.Run, a.runs().Summarize(run.Record).Words())
	}
	return run, err
}

// bringsOnlyApproved reports whether the branch can simply move on to the run's commit. Every commit on the way must
// be one that this run, or another task of its queue, has had approved just as it is.
func (a *App) bringsOnlyApproved(ctx context.Context, repo *changes.Repo, source loop.Record) bool {
	commits, err := repo.TrailedCommits(ctx, "HEAD.."+source.Commit)
	if err != nil || !repo.IsAncestor(ctx, "HEAD", source.Commit) {
		return false
	}
	return !slices.ContainsFunc(commits, func(commit changes.TrailedCommit) bool {
		run, err := a.runs().Find(commit.Run)
		sameQueue := source.Options.Backlog != "" && run.Options.Backlog == source.Options.Backlog
		madeIt := run.Commit == commit.ID || slices.Contains(run.Steps.Commits, commit.ID)
		return err != nil || !commit.Intact || !madeIt || run.Run != source.Run && !sameQueue
	})
}

// landCombined has an ordinary run judge the change on top of the branch. It is parked if it is not approved.
func (a *App) landCombined(
	ctx context.Context, repo *changes.Repo, source loop.Record, request RunRequest,
) (landed Landed, err error) {
	if request.change, err = repo.Forked(ctx, source.Commit); err != nil {
		return landed, err
	}
	earlier := a.runs().LandingOf(source.Run).Run
	if state, err := a.runs().Load(earlier); err != nil || state.Commit != "" || state.Parked && !state.Leaving {
		earlier = ""
	}
	// The edits of an unfinished landing still need their review, even if the user has committed them.
	if earlier == "" {
		if copied, err := repo.HasCopyOf(ctx, request.change); err != nil {
			return landed, err
		} else if copied {
			return Landed{Run: source.Run, Commit: source.Commit, Already: true, Copied: true},
				a.runs().SaveLanding(source.Run, runstore.Landing{Commit: source.Commit})
		}
	}
	if err := RefuseIfRolledBack(a.Root, "`mam land` onto a branch that has moved"); err != nil {
		return landed, err
	}
	for _, verify := range source.Options.VerifyCommands() {
		if request.Settings[verify.Option] == nil {
			request.Settings[verify.Option] = []string{verify.Command}
		}
	}
	a.user.Notef("This branch has moved, or other commits would come along, so the combined tree is reviewed first.")
	ended, _, err := a.seeThrough(ctx, request, earlier, func(id string) error {
		return a.runs().SaveLanding(source.Run, runstore.Landing{Run: id})
	})
	if err != nil {
		return landed, fmt.Errorf("run %s has not landed: %w", source.Run, err)
	}
	a.saveResult(a.runs(), ended.Result)
	return Landed{Run: source.Run, Commit: ended.Record.Commit, Review: &ended}, nil
}
