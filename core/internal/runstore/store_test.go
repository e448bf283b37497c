package runstore

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

func newStore(t *testing.T) Store {
	root := workspace.Root{Dir: t.TempDir()}
	assert.NilError(t, root.Prepare())
	return In(root)
}

// ended saves and exports a run as the runner does, by a clock that shows year.
func ended(t *testing.T, s Store, run string, year int) loop.State {
	sequence, err := s.Enter(t.Context(), run)
	assert.NilError(t, err)
	options := loop.Options{Mode: loop.Full, Creator: "maker", Dir: s.root.Worktree("topic")}
	state := loop.Start(loop.Record{
		Run: run, Sequence: sequence, Options: options, Root: s.root.Dir,
		Started: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC),
	}, loop.Restore{})
	state.Outcome = loop.Rejected
	assert.NilError(t, s.Save(state))
	assert.NilError(t, s.MakeCurrent(state.Record))
	assert.NilError(t, s.Export(state.Record, nil, nil))
	return state
}

func latest(t *testing.T, s Store) string {
	t.Helper()
	run, err := s.Find("")
	assert.NilError(t, err)
	return run.Run
}

func TestRunsAreOrderedBySequenceWhateverTheClockSays(t *testing.T) {
	s := newStore(t)
	ended(t, s, "z-first", 2030)
	ended(t, s, "a-second", 2020)
	assert.Equal(t, latest(t, s), "a-second")

	assert.NilError(t, os.RemoveAll(s.root.State("runs")))
	assert.Equal(t, latest(t, s), "a-second", "from the exports alone")
	assert.Equal(t, ended(t, s, "third", 2010).Sequence, 3)

	assert.NilError(t, os.WriteFile(s.index(), []byte("\x00\x00"), 0o600))
	assert.NilError(t, os.WriteFile(filepath.Join(s.ExportDir("z-first"), RecordFile), []byte("{"), 0o600))
	assert.Equal(t, latest(t, s), "third", "with a spoilt index and a spoilt old run")
}

func TestAMovedRepositoryResumesInItsOwnFolder(t *testing.T) {
	s := newStore(t)
	ended(t, s, "run", 2030)
	moved := workspace.Root{Dir: filepath.Join(t.TempDir(), "moved")}
	assert.NilError(t, os.Rename(s.root.Dir, moved.Dir))
	state, err := In(moved).Current(loop.Full)
	assert.NilError(t, err)
	assert.Equal(t, state.Options.Dir, moved.Worktree("topic"))
}

func TestACheckpointOfFormat1MovesIntoItsRunsFolder(t *testing.T) {
	s := newStore(t)
	checkpoint := s.root.State("loop-checkpoint.json")
	assert.NilError(t, os.WriteFile(checkpoint, []byte(`{"version":1,"run":"old","step":"decide","asked":{},
		"options":{"mode":"loop"},"review_status":{"a":{"tree":"t","round":1}},
		"objections":[{"round":1,"reviewer":"a","text":"[ESCALATE: PLANNER]\n[VERDICT: NOT PASS]"}]}`), 0o600))
	assert.NilError(t, os.MkdirAll(s.File("old"), 0o700))
	found, err := s.Find("old")
	assert.NilError(t, err)
	assert.Check(t, found.ReviewStatus["a"].Escalates)
	assert.Equal(t, latest(t, s), "old")

	assert.NilError(t, s.Migrate(loop.Full))
	target, err := os.Readlink(checkpoint)
	assert.NilError(t, err)
	assert.Equal(t, target, "runs/old/state.json")
	state, err := s.Load("old")
	assert.NilError(t, err)
	assert.DeepEqual(t, state.Record, found.Record)
}
