package runstore

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
)

// Run is a record, and the folder with its diff and its reports.
type Run struct {
	loop.Record
	Folder string
}

// ErrNoRun is in the error for a run that does not exist.
var ErrNoRun = errors.New("no run")

// Find returns the run whose ID or folder is name, or whose ID alone begins or ends with it. For no name it returns
// the run that started or resumed last.
func (s Store) Find(name string) (Run, error) {
	if name == "" {
		return s.Last(func(Run) bool { return true })
	}
	name = filepath.Base(name)
	if run, err := s.read(name); isRunID(name) && !errors.Is(err, fs.ErrNotExist) {
		return run, err
	}
	names, err := s.names()
	if err != nil {
		return Run{}, err
	}
	names = slices.DeleteFunc(names, func(id string) bool {
		return !strings.HasPrefix(id, name) && !strings.HasSuffix(id, name)
	})
	if len(names) > 1 {
		return Run{}, fmt.Errorf("%q fits %d runs, such as %s and %s; give more of the ID",
			name, len(names), names[0], names[1])
	}
	for _, id := range names {
		if run, err := s.read(id); !errors.Is(err, fs.ErrNotExist) {
			return run, err
		}
	}
	return Run{}, fmt.Errorf("%w is named %q; `mam runs` lists them, and each has a folder in %s",
		ErrNoRun, name, s.root.Reports())
}

// Last returns the latest run that is wanted.
func (s Store) Last(wanted func(Run) bool) (Run, error) {
	for run, err := range s.Latest() {
		if err != nil || wanted(run) {
			return run, err
		}
	}
	return Run{}, fmt.Errorf("there is %w to report on; start one with `mam loop --task TEXT` or `mam review`",
		ErrNoRun)
}

// read prefers a run's export, unless the run has gone on since. Either of the two may be deleted or spoilt.
func (s Store) read(name string) (Run, error) {
	exported, unexported := s.readExport(s.ExportDir(name))
	state, err := s.stateOf(name)
	switch {
	case err == nil && (unexported != nil || byOrder(state.Record, exported) > 0):
		return Run{state.Record, s.File(name)}, nil
	case errors.Is(unexported, fs.ErrNotExist):
		return Run{}, err
	case unexported != nil:
		return Run{}, unexported
	}
	return Run{exported, s.ExportDir(name)}, nil
}

// stateOf also looks behind the checkpoints, since Migrate runs only under the loop lock.
func (s Store) stateOf(name string) (loop.State, error) {
	state, err := s.Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		for _, mode := range []loop.Mode{loop.Full, loop.ReviewOnly} {
			if current, unread := s.Current(mode); unread == nil && current.Run == name {
				return current, nil
			}
		}
	}
	return state, err
}

func (s Store) readExport(dir string) (record loop.Record, err error) {
	err = statefile.ReadJSON(filepath.Join(dir, RecordFile), loop.RecordVersion, &record)
	if errors.Is(err, fs.ErrNotExist) {
		record, err = readShellRun(dir, "")
	}
	return s.relocated(upgraded(record)), err
}
