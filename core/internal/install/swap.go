package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"multi-agent-mux/core/internal/base/statefile"
)

// journal makes a swap of many files all or nothing. It is written once everything is staged, and the rename of
// the last step's file commits. A wrapper or an install that finds a journal undoes a swap that did not commit.
type journal struct {
	Format int    `json:"version"`
	Steps  []step `json:"steps"`
	// Folders did not exist before.
	Folders []string `json:"folders"`
}

type step struct {
	Name    string `json:"name"`
	Existed bool   `json:"existed"`
	Writes  bool   `json:"writes"`
}

func staged(step int) string { return fmt.Sprintf("%s/%d.new", stageDir, step) }
func backup(step int) string { return fmt.Sprintf("%s/%d.old", stageDir, step) }

// swap makes all of the changes or, after a failure or the end of ctx, none.
func (t tree) swap(ctx context.Context, changes []change) error {
	j, err := t.stage(changes)
	for i := 0; err == nil && i < len(j.Steps); i++ {
		if err = context.Cause(ctx); err == nil {
			err = t.take(i, j.Steps[i])
		}
	}
	if unsettled := t.settle(); unsettled != nil {
		return errors.Join(err, unsettled)
	}
	if err != nil {
		return fmt.Errorf("%w; the installation is as it was", err)
	}
	return nil
}

func (t tree) stage(changes []change) (journal, error) {
	j := journal{Format: formatVersion}
	var names []string
	for i, c := range changes {
		for name, e := range map[string]*entry{staged(i): c.next, backup(i): c.old} {
			if e == nil {
				continue
			}
			if err := t.create(name, e); err != nil {
				return j, err
			}
		}
		j.Steps = append(j.Steps, step{c.name, c.old != nil, c.next != nil})
		names = append(names, c.name)
	}
	j.Folders = t.missingFolders(names)
	return j, statefile.WriteJSON(t.abs(journalFile), j)
}

func (t tree) take(i int, s step) error {
	if s.Writes {
		return t.move(staged(i), s.Name)
	}
	defer t.pruneAbove(s.Name)
	return t.removeIfThere(s.Name)
}

func (t tree) move(from, to string) error {
	if err := t.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return t.Rename(from, to)
}

// settle ends whatever swap was begun. It can itself be killed and run again.
func (t tree) settle() error {
	var j journal
	err := statefile.ReadJSON(t.abs(journalFile), formatVersion, &j)
	if err == nil && !t.committed(j) {
		err = t.undo(j)
	}
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || t.exists(journalFile)) {
		return fmt.Errorf("cannot undo an unfinished install: %w", err)
	}
	// The journal goes first: without the staged files it would read as committed.
	if err := t.removeIfThere(journalFile); err != nil {
		return err
	}
	return t.RemoveAll(stageDir)
}

func (t tree) committed(j journal) bool {
	last := len(j.Steps) - 1
	if last >= 0 && !j.Steps[last].Writes {
		return !t.exists(j.Steps[last].Name)
	}
	return !t.exists(staged(last))
}

func (t tree) undo(j journal) error {
	for i, s := range slices.Backward(j.Steps) {
		if !isSkillPlace(s.Name) && s.Name != manifestFile && s.Name != Binary {
			return statefile.Damaged(t.abs(journalFile), fmt.Sprintf("it lists %q", s.Name))
		}
		if err := t.checkNoDetour(s.Name); err != nil {
			return err
		}
		if err := t.undoStep(i, s); err != nil {
			return err
		}
	}
	t.removeIfEmpty(j.Folders...)
	return nil
}

func (t tree) undoStep(i int, s step) error {
	switch {
	case s.Writes && t.exists(staged(i)), !s.Writes && t.exists(s.Name): // The step was never taken.
		return nil
	case !s.Existed:
		return t.removeIfThere(s.Name)
	case t.exists(backup(i)):
		return t.move(backup(i), s.Name)
	}
	return nil
}
