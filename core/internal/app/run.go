package app

import (
	"context"
	"time"

	"multi-agent-mux/core/internal/base/clock"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/report"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// RunRequest is a loop, a review or a discussion as the user asks for it. What it leaves out comes from the team
// file, or on a resume from the run itself.
type RunRequest struct {
	Mode     loop.Mode
	Task     string
	Settings loop.Settings
	// Reviewers replaces the run's reviewers, and AllReviewers adds every running one.
	Reviewers    []string
	AllReviewers bool
	// Parent and IdleTimeout come from a job that is submitted as a run.
	Parent        string
	IdleTimeout   time.Duration
	Resume, Fresh bool
	// Run names the run to resume. It is empty for the current one.
	Run string
	// Base is the ref that a review compares with.
	Base string
	runner.Words
	ReviewRequest
	Verbose bool
	// Show is called whenever the run's record has changed.
	Show func(loop.Record)

	partOfTask
}

// EndedRun is a run that has an outcome, good or bad.
type EndedRun struct {
	Record loop.Record
	Result runstore.Result
	// Next is the command that takes the run further, if there is one.
	Next string
}

// openRun is a run that is saved and ready to go on, with its locks.
type openRun struct {
	*runner.Runner
	// locks has the lock of the run's store first, and then that of the run's working tree if that is another one.
	locks []*workspace.HeldTree
	// lockedDir is the working tree of the last lock.
	lockedDir string
	// borrowed is set if the first lock is that of a queue or a landing, and outlives the run.
	borrowed bool
	// tidy ends what was started or made for this run alone.
	tidy func()
}

func (r *openRun) release() {
	if r.tidy != nil {
		r.tidy()
	}
	for i, held := range r.locks {
		if i > 0 || !r.borrowed {
			held.Release()
		}
	}
}

func (a *App) runs() runstore.Store { return runstore.In(a.Root) }

// Run takes a run to its end. An error means that it could not start.
func (a *App) Run(ctx context.Context, request RunRequest) (EndedRun, error) {
	run, err := a.openRun(ctx, request)
	if err != nil {
		return a.endedBefore(ctx, err)
	}
	return a.drive(ctx, run, request), nil
}

func (a *App) drive(ctx context.Context, run *openRun, request RunRequest) EndedRun {
	run.OnOutcome = func() {
		if !run.borrowed {
			run.locks[0].RemoveFreeze()
		}
	}
	ended := endedRun(run.Store, run.Drive(ctx))
	a.releaseOwnAgents(ctx, ended.Record, request.keepContext)
	// One approved task must not pass for the result of a queue that was killed.
	if !run.borrowed && !request.InHook {
		a.saveResult(run.Store, ended.Result)
	}
	run.release()
	a.notifyEnd(ctx, ended.Result)
	return ended
}

func endedRun(store runstore.Store, record loop.Record) EndedRun {
	return EndedRun{record, store.ResultOf(record), store.Summarize(record).Next}
}

func (a *App) saveResult(store runstore.Store, result runstore.Result) {
	if err := store.SaveResult(result); err != nil {
		a.user.Notef("warning: `mam loop wait` will not know this result: %v", err)
	}
}

func (a *App) openRun(ctx context.Context, request RunRequest) (*openRun, error) {
	// A review or a discussion is no loop, and the user's git hooks must go on working during a rollback.
	if request.Mode == loop.Full {
		if err := RefuseIfRolledBack(a.Root, "queues and resumed runs"); err != nil {
			return nil, err
		}
	}
	a.noteUntrustedNotify()
	branch, err := a.worktreeOf(ctx, &request)
	if err != nil {
		return nil, err
	}
	run, err := a.lockStore(ctx, request, branch)
	if err != nil {
		return nil, err
	}
	if request.Resume {
		err = a.resumeRun(ctx, run, request)
	} else {
		err = a.startRun(ctx, run, request)
	}
	if err == nil && !request.InHook {
		err = run.Store.DropResult()
	}
	for _, held := range run.locks {
		if err == nil {
			err = held.Announce(run.Record().Run)
		}
	}
	if err != nil {
		run.release()
		return nil, err
	}
	a.noteUnfinishedReset()
	return run, nil
}

// worktreeOf is the branch of a run that has a worktree of its own. It gives the request the whole ID of its run.
func (a *App) worktreeOf(ctx context.Context, request *RunRequest) (string, error) {
	if request.Run == "" {
		return request.Settings.Over(loop.Options{}).Worktree, nil
	}
	run, err := recoverRun(ctx, a.Root, request.Run)
	request.Run = run.Run
	return run.Options.Worktree, err
}

// lockStore returns a run that has yet to begin or resume, and that holds its first lock.
func (a *App) lockStore(ctx context.Context, request RunRequest, branch string) (*openRun, error) {
	run := &openRun{Runner: a.newRunner(ctx, request), borrowed: request.held != nil}
	if run.Store = run.Store.OfWorktree(branch); run.borrowed {
		run.locks = append(run.locks, request.held)
		return run, nil
	}
	return run, a.lockTree(ctx, run, run.Store.Dir())
}

func (a *App) newRunner(ctx context.Context, request RunRequest) *runner.Runner {
	show := request.Show
	if show == nil {
		show = func(loop.Record) {}
	}
	return &runner.Runner{
		Root: a.Root, Jobs: a.Jobs, Store: a.runs(), Clock: clock.System{}, User: a.user,
		Verbose: request.Verbose, Show: show, Summarize: report.Summary, StartStandIn: a.startStandIn,
		OnBlocked: func(run string, job loop.JobRecord) { a.notifyBlocked(ctx, run, job) },
	}
}

func (a *App) lockTree(ctx context.Context, run *openRun, dir string) error {
	if dir == run.Store.Dir() && len(run.locks) > 0 || dir == run.lockedDir {
		return nil
	}
	held, err := a.Root.TreeLock(dir).Take(ctx, workspace.HolderLoop)
	if err == nil {
		run.locks, run.lockedDir = append(run.locks, held), dir
	}
	return err
}

func (a *App) startRun(ctx context.Context, run *openRun, request RunRequest) error {
	start, err := a.planRun(request)
	if err != nil {
		return err
	}
	if err := a.lockTree(ctx, run, start.Options.Dir); err != nil {
		return err
	}
	if err = a.prepareStart(ctx, &start.Options, request); err == nil {
		run.tidy = func() { a.tidyUp(ctx, run, start.Options) }
		err = run.Begin(ctx, start)
	}
	if err != nil {
		a.stopOwnAgentsAfter(ctx, start.Options, err)
	}
	return err
}
