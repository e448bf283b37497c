package present

import (
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

// queueJSON is what --json prints of a queue.
type queueJSON struct {
	Queue   string                `json:"queue"`
	File    string                `json:"file"`
	Outcome loop.Outcome          `json:"outcome,omitempty"`
	Tasks   []runstore.QueuedTask `json:"tasks"`
}

// EndedQueue is the result of `mam queue`, with its exit code.
func EndedQueue(ended app.EndedQueue) Output {
	out := Output{
		Text: queueTable(ended.Queue), JSON: queueJSON{ended.ID, ended.File, ended.Result.Outcome, ended.Tasks},
		Exit: ended.Result.Exit,
	}
	if out.Exit != 0 {
		out.addNote("mam: %s", ended.Result.Cause)
	}
	return out
}

func queueTable(queue runstore.Queue) string {
	rows := [][]string{{"TASK", "OUTCOME", "COMMIT", "ROUNDS", "TOKENS", "NEXT"}}
	for _, task := range queue.Tasks {
		row := []string{taskCell(task.Summary), task.Words(), shortCommit(task.Commit), "", "", task.Next}
		if task.Run != "" {
			row[3], row[4] = fmt.Sprint(task.Rounds), tokenCell(task.Summary)
		}
		rows = append(rows, row)
	}
	return table(rows)
}

// DetachedQueue is the result of `mam queue --detach`.
func DetachedQueue(detached app.DetachedQueue) Output {
	return output(detached, "The queue has started. `mam loop wait` gives its result; its log is %s", detached.Log)
}

// Tasks is the result of `mam queue --dry-run`.
func Tasks(queue runstore.Queue) Output {
	out := Output{JSON: queueJSON{Queue: queue.ID, File: queue.File, Tasks: queue.Tasks}}
	for i, task := range queue.Tasks {
		standing := ""
		if task.Run != "" {
			standing = "(" + task.Words() + ") "
		}
		out.addLine("%d. %s%s", i+1, standing, strings.ReplaceAll(task.Task, "\n", "\n   "))
	}
	return out
}
