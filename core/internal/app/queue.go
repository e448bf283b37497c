package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/loop/tasks"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/workspace"
)

// QueueRequest is a backlog as the user asks for it. The RunRequest applies to each task.
type QueueRequest struct {
	RunRequest
	File        string
	KeepContext bool
}

// EndedQueue is a queue that has been through its tasks, or has stopped before.
type EndedQueue struct {
	runstore.Queue
	Result runstore.Result
}

// ReadQueue returns the tasks of a backlog file, with what has become of each so far. It changes nothing.
func (a *App) ReadQueue(request QueueRequest) (runstore.Queue, error) {
	markdown, err := text.ReadUserFile(request.File, text.MiB)
	if err != nil {
		return runstore.Queue{}, fault.Usage.Errorf("cannot read the backlog: %w", err)
	}
	open, ticked, err := tasks.Parse(markdown)
	switch {
	case err != nil:
		return runstore.Queue{}, fault.Usage.Errorf("%s: %w", request.File, err)
	case len(open) == 0 && ticked > 0:
		return runstore.Queue{}, fault.Usage.Errorf("the backlog is empty: every task in %s is ticked; "+
			"add one, or take a tick away", request.File)
	case len(open) == 0:
		return runstore.Queue{}, fault.Usage.Errorf("the backlog is empty: %s has no task; write each as a list "+
			"item (\"- Fix the parser.\") or as a `##` section", request.File)
	}
	file, err := realPath(request.File)
	if err != nil {
		return runstore.Queue{}, err
	}
	store := a.queueStore(request)
	queue, err := store.QueueFor(file, open)
	return store.Refreshed(queue), err
}

// realPath leaves a file that is itself a link as it is, since that is the name which git would see.
func realPath(file string) (string, error) {
	dir, err := workspace.RealDir(filepath.Dir(file))
	return filepath.Join(dir, filepath.Base(file)), err
}

func (a *App) queueStore(request QueueRequest) runstore.Store {
	return a.runs().OfWorktree(request.Settings.Over(loop.Options{}).Worktree)
}

// RunQueue works through the tasks that are left. An error means that it could not start on any.
func (a *App) RunQueue(ctx context.Context, request QueueRequest) (ended EndedQueue, err error) {
	store := a.queueStore(request)
	if request.held, err = store.Lock().Take(ctx, workspace.HolderLoop); err != nil {
		return ended, err
	}
	release := sync.OnceFunc(request.held.Release)
	defer release()
	q := queueRun{App: a, store: store, request: request.RunRequest}
	q.request.keepContext, q.request.newConversations = request.KeepContext, !request.KeepContext
	if q.request.backlog, err = realPath(request.File); err != nil {
		return ended, err
	}
	if err := changes.RefuseTrackedState(ctx, a.Root.Dir); err != nil {
		return ended, err
	}
	if q.queue, err = a.ReadQueue(request); err != nil {
		return ended, err
	}
	if err := q.recoverRuns(ctx); err != nil {
		return ended, err
	}
	stopped := q.workThrough(ctx)
	if stopped != nil && q.last.Run == "" {
		return ended, stopped
	}
	ended = EndedQueue{store.Refreshed(q.queue), q.result(stopped)}
	a.saveResult(store, ended.Result)
	release()
	a.notify(ctx, notice{
		Event: "queue_ended", Run: q.last.Run, Outcome: ended.Result.Outcome, Exit: &ended.Result.Exit,
		Cause: ended.Result.Cause,
	})
	return ended, nil
}

// queueRun is one call of RunQueue.
type queueRun struct {
	*App
	store   runstore.Store
	request RunRequest
	queue   runstore.Queue
	// last is the latest run of this call.
	last loop.Record
}

// recoverRuns asks git what became of the runs whose state `git clean` has removed. One may have been parked or
// committed since the queue was last saved.
func (q *queueRun) recoverRuns(ctx context.Context) error {
	if _, err := recoverParked(ctx, q.Root); err != nil {
		return err
	}
	for i := range q.queue.Tasks {
		task := &q.queue.Tasks[i]
		if task.Run == "" || task.Commit != "" || task.InSteps || q.store.Has(task.Run) {
			continue
		}
		repo, err := openRepo(ctx, q.Root, q.Root.Dir)
		if err != nil {
			return nil // The control root need not be a repository, and then git has removed nothing from it.
		}
		commits, err := repo.TrailedCommits(ctx, "--all", "--fixed-strings", "--grep="+task.Run)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(commits, func(c changes.TrailedCommit) bool {
			return c.Run == task.Run && c.Intact
		}); at >= 0 {
			task.Commit, task.Outcome, task.Done = commits[at].ID, loop.Approved, true
			task.Parked, task.Next = false, ""
		}
	}
	return nil
}

// workThrough returns why it has stopped early, if it has.
func (q *queueRun) workThrough(ctx context.Context) error {
	if err := q.finishNewConversations(ctx); err != nil {
		return err
	}
	for i := range q.queue.Unlisted {
		if err := q.parkUnlisted(ctx, &q.queue.Unlisted[i]); err != nil {
			return err
		}
	}
	// A task in progress has edits in the tree, so it comes first even if the user has put another above it.
	for _, inProgress := range []bool{true, false} {
		for i := range q.queue.Tasks {
			if task := &q.queue.Tasks[i]; !task.Done && task.InProgress() == inProgress {
				if err := q.runTask(ctx, i+1, task); err != nil {
					return err
				}
			}
		}
	}
	return q.store.SaveQueue(q.queue)
}

// parkUnlisted clears the tree of a task that the user has ticked, reworded or removed while it was in progress.
func (q *queueRun) parkUnlisted(ctx context.Context, task *runstore.QueuedTask) error {
	if !task.InProgress() {
		return nil
	}
	state, err := q.store.Load(task.Run)
	if err != nil || state.Commit != "" || !q.store.Resumable(state.Record) {
		return nil
	}
	_, err = q.parkTask(ctx, q.request, state)
	task.Done = err == nil
	return err
}

func (q *queueRun) runTask(ctx context.Context, number int, task *runstore.QueuedTask) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if q.last.Run != "" {
		if err := q.checkBranch(ctx, q.last.Options.Dir, q.last.Branch); err != nil {
			return err
		}
	}
	q.user.Notef("Task %d of %d: %s", number, len(q.queue.Tasks), text.Line(tasks.Title(task.Task), 100))
	request := q.request
	request.Task = task.Task
	ended, done, err := q.seeThrough(ctx, request, task.Run, func(id string) error {
		task.Run, task.InSteps = id, request.Settings.Over(loop.Options{}).Steps
		return q.store.SaveQueue(q.queue)
	})
	if ended.Record.Run == "" && !q.store.Has(task.Run) {
		task.Run = ""
	} else if ended.Record.Run != "" {
		q.last, task.Summary, task.Done = ended.Record, q.store.Summarize(ended.Record), done
	}
	if err = errors.Join(err, q.store.SaveQueue(q.queue)); err == nil && !done {
		return ended.Record.Err()
	}
	return err
}

func (q *queueRun) result(stopped error) runstore.Result {
	queue := q.store.Refreshed(q.queue)
	result := runstore.Result{Queue: queue.ID, Run: q.last.Run, Outcome: loop.Approved}
	switch open := len(queue.Tasks) - queue.Approved(); {
	case stopped != nil:
		result.Outcome, result.Exit = loop.FailureOf(stopped).Outcome, fault.ExitCode(stopped)
		if _, signalled := errors.AsType[fault.Signal](stopped); signalled {
			result.Outcome = loop.Interrupted
		}
		result.Cause = secret.Mask(stopped.Error()) + "\nThe queue is paused. The same command goes on with it."
	case open > 0:
		result.Outcome, result.Exit = loop.Rejected, 1
		result.Cause = fmt.Sprintf("%d of %d tasks are not approved", open, len(queue.Tasks))
	}
	return result
}

// refusal is what a detached queue tells its starter. It is empty if the queue has begun.
type refusal struct {
	Exit  int
	Cause string
}

// DetachedQueue is a queue that goes on in a process of its own.
type DetachedQueue struct {
	Queue string `json:"queue"`
	PID   int    `json:"pid"`
	Log   string `json:"log"`
}

// DetachQueue has a child run the command args, and returns once its first task has begun or it has been refused.
func (a *App) DetachQueue(request QueueRequest, args []string) (DetachedQueue, error) {
	queue, err := a.ReadQueue(request)
	if err != nil {
		return DetachedQueue{}, err
	}
	log, err := a.runs().OpenQueueLog(queue.ID)
	if err != nil {
		return DetachedQueue{}, err
	}
	defer log.Close()
	pid, said, err := a.startChild(slices.Insert(slices.Clone(args), 1, "--"+DetachedFlag), log, nil)
	if refused := (refusal{}); err == nil && json.Unmarshal(said, &refused) != nil {
		err = fmt.Errorf("the queue ended before its first task began; see %s, and start it again", log.Name())
	} else if refused.Cause != "" {
		a.user.Notef("mam: %s", refused.Cause)
		err = ExitStatus(cmp.Or(refused.Exit, 1))
	}
	return DetachedQueue{queue.ID, pid, log.Name()}, err
}

// RunQueueAsChild is RunQueue for the child of DetachQueue.
func (a *App) RunQueueAsChild(ctx context.Context, request QueueRequest) (EndedQueue, error) {
	syscall.CloseOnExec(starterFD)
	starter := os.NewFile(starterFD, "starter")
	// Only the first answer arrives, since the pipe is closed after it.
	answer := func(said refusal) { _, _ = json.NewEncoder(starter).Encode(said), starter.Close() }
	request.onOpen = func() { answer(refusal{}) }
	ended, err := a.RunQueue(ctx, request)
	if err != nil {
		answer(refusal{fault.ExitCode(err), err.Error()})
	}
	answer(refusal{})
	return ended, err
}
