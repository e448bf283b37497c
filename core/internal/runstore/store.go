// Package runstore loads, saves, lists and exports runs. No other package knows their paths.
//
// A run has one folder, .mam/runs/ID/, and its state never moves. The checkpoint and the log that the manual names
// are links into the folder of the current run.
package runstore

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

// The files of a run's folder.
const (
	stateFile  = "state.json"
	notesFile  = "notes.ndjson"
	rulesFile  = "rules.json"
	briefsDir  = "briefs"
	outputFile = "output.log"
	// VerifyLog is the output of the last verify command.
	VerifyLog = "verify.log"
	// FinalLog is the same for the final verify command.
	FinalLog = "verify-final.log"
	// DiffFile is the diff from the base to the last tree. An export has it too.
	DiffFile = "changes.diff"
)

// Store is the runs of one repository.
type Store struct {
	root workspace.Root
	// branch names the worktree whose loose files are meant. It is empty for those of the control root.
	branch string
}

// In returns the runs of a repository. It reads nothing yet.
func In(root workspace.Root) Store { return Store{root: root} }

// File is a path in a run's folder.
func (s Store) File(run string, parts ...string) string {
	return s.root.State(append([]string{"runs", run}, parts...)...)
}

// Save replaces a run's state in one step.
func (s Store) Save(state loop.State) error {
	if err := os.MkdirAll(s.File(state.Run), 0o700); err != nil {
		return statefile.WriteError(s.File(state.Run), err)
	}
	return statefile.WriteJSON(s.File(state.Run, stateFile), state)
}

// Load reads a run's state. A run that has none gives an error that is fs.ErrNotExist.
func (s Store) Load(run string) (loop.State, error) { return s.readState(s.File(run, stateFile)) }

func (s Store) readState(path string) (state loop.State, err error) {
	if err := statefile.ReadJSON(path, loop.RecordVersion, &state); err != nil {
		return state, err
	}
	if !state.Step.Known() || !isRunID(state.Run) || state.Pending == nil || state.ReviewStatus == nil {
		return state, statefile.Damaged(path, "its run, step or jobs are missing")
	}
	state.Record = s.relocated(upgraded(state.Record))
	return state, nil
}

func isRunID(name string) bool {
	return filepath.IsLocal(name) && name == filepath.Base(name) && name != "."
}

// relocated makes a record speak of this repository, so that a copy or a moved one acts on its own files.
func (s Store) relocated(record loop.Record) loop.Record {
	if inside, err := filepath.Rel(record.Root, record.Options.Dir); err == nil && filepath.IsLocal(inside) {
		record.Options.Dir = filepath.Join(s.root.Dir, inside)
	}
	record.Root = s.root.Dir
	return record
}

// checkpoint names the current run of a mode. A review or a discussion has a link of its own, so that it does not
// displace a run that can be resumed.
func (s Store) checkpoint(mode loop.Mode) string {
	if mode == loop.Full {
		return s.loose("loop-checkpoint.json")
	}
	return s.root.State("side-checkpoint.json")
}

// Current reads the run of that mode which goes on or can be resumed. With none, its error is fs.ErrNotExist.
func (s Store) Current(mode loop.Mode) (loop.State, error) { return s.readState(s.checkpoint(mode)) }

// MakeCurrent points the checkpoint at a run that has been saved.
func (s Store) MakeCurrent(record loop.Record) error {
	return s.link(s.checkpoint(record.Options.Mode), s.File(record.Run, stateFile))
}

// Close is for a run that will not be resumed. Its state stays, and the files that only its jobs needed go.
func (s Store) Close(record loop.Record) error {
	checkpoint := s.checkpoint(record.Options.Mode)
	if target, _ := os.Readlink(checkpoint); filepath.Base(filepath.Dir(target)) == record.Run {
		if err := os.Remove(checkpoint); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(s.File(record.Run, DiffFile)), os.RemoveAll(s.File(record.Run, sinceDir)))
}

const sinceDir = "since"

// SinceFile is where the diff from an earlier tree to the present one is kept for the reviewers.
func (s Store) SinceFile(run, tree string) string {
	return s.File(run, sinceDir, filepath.Base(tree), "since-last-review.diff")
}

// OpenOutput opens the log of a detached run, and returns the path by which the manual knows it.
func (s Store) OpenOutput(run string) (log *os.File, path string, err error) {
	path = s.loose("loop.log")
	if err := os.MkdirAll(s.File(run), 0o700); err != nil { // A run of the shell loop has no folder until now.
		return nil, "", statefile.WriteError(s.File(run), err)
	}
	if err := s.link(path, s.File(run, outputFile)); err != nil {
		return nil, "", err
	}
	log, err = os.OpenFile(s.File(run, outputFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	return log, path, err
}

// link is relative, so that in a copy of the repository it leads to the copy's file.
func (s Store) link(path, target string) error {
	relative, err := filepath.Rel(filepath.Dir(path), target)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err == nil {
		err = renameio.Symlink(relative, path)
	}
	if err != nil {
		return statefile.WriteError(path, err)
	}
	return nil
}
