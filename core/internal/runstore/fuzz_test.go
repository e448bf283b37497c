package runstore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

// A file is refused by name, or else it names a folder of its own, can be resumed, and opens again once saved.
func FuzzCheckpoint(f *testing.F) {
	const least = `{"version":1,"run":"r","step":"review","asked":{},"review_status":{}`
	for _, seed := range []string{
		"", "null", `{"version":3}`, least + `}`, least + `,"run":".."}`, least + `,"asked":{"a":null}}`,
		least + `,"step":"later"}`,
		least + `,"iteration":-1,"options":{"reviewers":["a"],"max_loop":3},
		"review_status":{"a":{"pass":true,"tree":"t","round":1}},
		"objections":[{"round":7,"reviewer":"b","exchanges":[{}]}],
		"jobs":[{"id":"j","agent":"a","kind":"review","round":9,"tokens":5}]}`,
	} {
		f.Add(seed)
	}
	root := workspace.Root{Dir: f.TempDir()}
	store, path := In(root), root.State("loop-checkpoint.json")
	assert.NilError(f, root.Prepare())
	f.Fuzz(func(t *testing.T, content string) {
		assert.NilError(t, os.WriteFile(path, []byte(content), 0o600))
		state, err := store.Current(loop.Full)
		if err != nil {
			assert.ErrorContains(t, err, path)
			return
		}
		assert.Equal(t, filepath.Dir(store.File(state.Run)), root.State("runs"))
		loop.Next(loop.Apply(state, state.Timestamp, loop.Resumed{Options: state.Options}))
		if store.Save(state) != nil { // The run's name is too long for a folder.
			return
		}
		again, err := store.Load(state.Run)
		assert.NilError(t, err)
		assert.Equal(t, again.Step, state.Step)
		assert.Equal(t, len(again.Jobs), len(state.Jobs))
	})
}

// A saved queue is refused by name, or else it gives the backlog's tasks in order, and forgets no run.
func FuzzQueue(f *testing.F) {
	f.Add(`{"version":1,"tasks":[{"task":"a  b","run":"r","done":true},{"task":"gone","run":"../.."}]}`, "a b|c|a b")
	f.Add(`{"version":1,"id":"../x","unlisted":[{"task":"c","run":"s"},null]}`, "c")
	root := workspace.Root{Dir: f.TempDir()}
	store := In(root)
	empty, _ := store.QueueFor("backlog.md", nil)
	assert.NilError(f, store.SaveQueue(empty))
	path := store.queueFile(empty.ID)
	runs := func(queue Queue) (names []string) {
		for _, task := range slices.Concat(queue.Tasks, queue.Unlisted) {
			if task.Run != "" {
				names = append(names, task.Run)
			}
		}
		return slices.Sorted(slices.Values(names))
	}
	f.Fuzz(func(t *testing.T, content, backlog string) {
		assert.NilError(t, os.WriteFile(path, []byte(content), 0o600))
		tasks := strings.Split(backlog, "|")
		queue, err := store.QueueFor("backlog.md", tasks)
		if err != nil {
			assert.ErrorContains(t, err, path)
			return
		}
		saved, _ := store.LoadQueue(empty.ID)
		assert.DeepEqual(t, runs(store.Refreshed(queue)), runs(saved))
		assert.Assert(t, queue.ID == empty.ID && slices.EqualFunc(queue.Tasks, tasks,
			func(queued QueuedTask, task string) bool { return sameWords(queued.Task, task) }))
	})
}
