package runstore

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
)

const queueVersion = 1

// Queue is how far the tasks of a backlog file have got.
type Queue struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// File is the backlog. Its path counts from the control root if it lies below that.
	File     string `json:"file"`
	Worktree string `json:"worktree,omitempty"`
	// Tasks are the file's open tasks, in its order.
	Tasks []QueuedTask `json:"tasks"`
	// Unlisted tasks had a run, and have been ticked or removed since. They are not repeated if they come back.
	Unlisted []QueuedTask `json:"unlisted,omitempty"`
}

// QueuedTask is a task with its run, if it has one yet. The summary outlives a run that is pruned.
type QueuedTask struct {
	Summary
	// Done is set once the run has its commit or is parked.
	Done bool `json:"done"`
	// InSteps is set if the run commits step by step, so that one commit does not show that it has ended.
	InSteps bool `json:"in_steps,omitempty"`
}

// InProgress reports whether the task's run may have edits in the tree.
func (t QueuedTask) InProgress() bool { return t.Run != "" && !t.Done }

// QueueFor returns the queue of a backlog file with these tasks. A task is known by its text, so the user may add,
// move and tick tasks between two calls.
func (s Store) QueueFor(file string, tasks []string) (Queue, error) {
	if inside, err := filepath.Rel(s.root.Dir, file); err == nil && filepath.IsLocal(inside) {
		file = inside
	}
	id := fmt.Sprintf("%.6x", sha256.Sum256([]byte(file+"\x00"+s.branch)))
	queue, err := s.LoadQueue(id)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return queue, err
	}
	known := slices.Concat(queue.Tasks, queue.Unlisted)
	known = slices.DeleteFunc(known, func(t QueuedTask) bool { return t.Run == "" })
	queue = Queue{Version: queueVersion, ID: id, File: file, Worktree: s.branch}
	for _, task := range tasks {
		queued := QueuedTask{Summary: Summary{Task: task}}
		if i := slices.IndexFunc(known, func(t QueuedTask) bool { return sameWords(t.Task, task) }); i >= 0 {
			queued = known[i]
			known = slices.Delete(known, i, i+1)
		}
		queue.Tasks = append(queue.Tasks, queued)
	}
	queue.Unlisted = known
	return queue, nil
}

// sameWords overlooks what an editor does when it wraps or indents a text anew.
func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

func (s Store) queueFile(id string) string {
	return filepath.Join(s.root.Queues(), filepath.Base(id)+".json")
}

// LoadQueue reads a queue as it was saved.
func (s Store) LoadQueue(id string) (queue Queue, err error) {
	err = statefile.ReadJSON(s.queueFile(id), queueVersion, &queue)
	return queue, err
}

// SaveQueue replaces a queue in one step.
func (s Store) SaveQueue(queue Queue) error { return writeJSON(s.queueFile(queue.ID), queue) }

// Queues lists the queues that can be read.
func (s Store) Queues() (queues []Queue) {
	entries, _ := os.ReadDir(s.root.Queues())
	for _, entry := range entries {
		if id, isQueue := strings.CutSuffix(entry.Name(), ".json"); isQueue {
			if queue, err := s.LoadQueue(id); err == nil {
				queues = append(queues, queue)
			}
		}
	}
	return queues
}

// Refreshed is a queue with its runs as they are now, since the user may have resumed a parked one.
func (s Store) Refreshed(queue Queue) Queue {
	queue.Tasks = slices.Clone(queue.Tasks)
	for i, task := range queue.Tasks {
		if !isRunID(task.Run) {
			continue
		}
		if run, err := s.read(task.Run); err == nil {
			queue.Tasks[i].Summary = s.Summarize(run.Record)
			queue.Tasks[i].Task = task.Task // In an export, secrets are masked, and the task would no longer be known.
		}
	}
	return queue
}

// Has reports whether a run has been saved.
func (s Store) Has(run string) bool { return exists(s.File(run, stateFile)) }

// count is the number of listed tasks for which counts is true.
func (q Queue) count(counts func(QueuedTask) bool) (count int) {
	for _, task := range q.Tasks {
		if counts(task) {
			count++
		}
	}
	return count
}

// Approved counts the listed tasks that have their commit.
func (q Queue) Approved() int {
	return q.count(func(t QueuedTask) bool { return t.Outcome == loop.Approved && t.Commit != "" })
}

// Left counts the listed tasks that the queue has yet to finish.
func (q Queue) Left() int { return q.count(func(t QueuedTask) bool { return !t.Done }) }

// Progress is one line on how far the queue has got.
func (q Queue) Progress() string {
	return fmt.Sprintf("Queue %s: %d approved, %d not approved, %d to do", q.File, q.Approved(),
		q.count(func(t QueuedTask) bool { return t.Done && t.Commit == "" }), q.Left())
}

// OpenQueueLog opens the log of a detached queue. It appends, because the queue may turn out to be going already.
func (s Store) OpenQueueLog(id string) (*os.File, error) {
	if err := os.MkdirAll(s.root.State("queues"), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(s.root.State("queues", id+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
