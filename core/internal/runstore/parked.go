package runstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/loop"
)

// Shelter copies what a parked run needs to go on into a folder of its own below shelter, out of `git clean`'s reach.
func (s Store) Shelter(state loop.State, shelter string) error {
	dir := filepath.Join(shelter, state.Run)
	if err := copyInputs(s.File(state.Run), dir); err != nil {
		return err
	}
	return writeJSON(filepath.Join(dir, stateFile), state.WithoutHistory())
}

// Recover brings back each sheltered run whose state is gone, and returns the IDs of all that are sheltered.
func (s Store) Recover(ctx context.Context, shelter string) (runs []string, err error) {
	folders, _ := os.ReadDir(shelter)
	for _, folder := range folders {
		run, dir := folder.Name(), filepath.Join(shelter, folder.Name())
		if runs = append(runs, run); s.Has(run) {
			continue
		}
		state, err := s.readState(filepath.Join(dir, stateFile))
		if err != nil || state.Run != run {
			continue // Parking was killed before it took anything out of the tree.
		}
		if state.Sequence, err = s.Enter(ctx, run); err != nil {
			return nil, err
		}
		if err := errors.Join(copyInputs(dir, s.File(run)), s.Save(state)); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// copyInputs copies the user's notes, rules and briefs from one folder of a run to another.
func copyInputs(from, to string) error {
	briefs, _ := fs.Glob(os.DirFS(from), briefsDir+"/*")
	for _, name := range append(briefs, notesFile, rulesFile) {
		content, err := os.ReadFile(filepath.Join(from, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		target := filepath.Join(to, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700)); err != nil {
			return err
		}
		if err := os.WriteFile(target, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
