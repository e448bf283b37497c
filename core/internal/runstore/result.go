package runstore

import (
	"os"
	"path/filepath"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
)

const resultVersion = 1

// Result says how a run ended. The last one is kept outside the runs' folders, which the user may delete.
// It is no proof of approval: that takes the run's record and a new snapshot.
type Result struct {
	Version   int          `json:"version"`
	Run       string       `json:"run"`
	Outcome   loop.Outcome `json:"outcome"`
	Rounds    int          `json:"rounds"`
	Reports   string       `json:"reports"`
	Exit      int          `json:"exit"`
	Cause     string       `json:"cause"`
	Resumable bool         `json:"resumable"`
	// Queue names the queue whose result this is, as a whole. Run is then its last run.
	Queue string `json:"queue,omitempty"`
	// Side marks a review or a discussion, whose success says nothing about a loop.
	Side bool `json:"side,omitempty"`
}

// ResultOf sums up a run that has ended.
func (s Store) ResultOf(record loop.Record) Result {
	result := Result{
		Run: record.Run, Outcome: record.Outcome, Rounds: record.Rounds(),
		Reports: s.ExportDir(record.Run), Cause: record.Cause, Side: record.Options.Mode != loop.Full,
	}
	if err := record.Err(); err != nil {
		result.Exit, result.Cause = fault.ExitCode(err), err.Error()
		result.Resumable = !result.Side && s.Has(record.Run) // The shell loop saves no state.
	}
	result.Cause = secret.Mask(result.Cause)
	return result
}

// SaveResult keeps a result for `mam loop wait`.
func (s Store) SaveResult(result Result) error {
	result.Version = resultVersion
	return writeJSON(s.resultFile(), result)
}

func (s Store) resultFile() string { return s.loose(filepath.Base(s.root.LoopResult())) }

// DropResult is for a run that has begun. One that is refused leaves the last result.
func (s Store) DropResult() error { return os.RemoveAll(s.resultFile()) }

// ResultIsOlder reports whether the result was saved before a time.
func (s Store) ResultIsOlder(than time.Time) bool {
	info, err := os.Stat(s.resultFile())
	return err == nil && info.ModTime().Before(than)
}

// LastResult reads what SaveResult kept. With none, its error is fs.ErrNotExist.
func (s Store) LastResult() (result Result, err error) {
	err = statefile.ReadJSON(s.resultFile(), resultVersion, &result)
	result.Reports = s.ExportDir(result.Run)
	return result, err
}
