package runstore

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/base/text"
)

// exportedName matches the names that MAM gives to the files of an export.
var exportedName = text.Pattern(`^(run\.(json|log)|record|(summary|plan)\.md|changes\.diff|` +
	`report\.html|\.gitignore|(critique|implement|review|fix|adjudicate|arbitrate)-.+\.md)$`)

// Remove deletes runs, and their exports except for those that keepExport names. What the user has added to an export,
// or has edited in it, stays.
func (s Store) Remove(ctx context.Context, runs []string, keepExport map[string]bool) error {
	held, err := s.lockIndex(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	removed := map[string]bool{}
	for _, run := range runs {
		if removed[run] = isRunID(run); removed[run] {
			err = errors.Join(err, os.RemoveAll(s.File(run)))
		}
		if removed[run] && !keepExport[run] {
			err = errors.Join(err, removeExport(s.ExportDir(run)))
		}
	}
	entries, _, unread := s.lastEntries(math.MaxInt64)
	if unread != nil {
		return errors.Join(err, unread)
	}
	return errors.Join(err, s.writeIndex(slices.DeleteFunc(entries, func(e entry) bool { return removed[e.Run] })))
}

func removeExport(dir string) (err error) {
	entries, _ := os.ReadDir(dir)
	record, _ := os.Stat(filepath.Join(dir, RecordFile))
	for _, entry := range entries {
		info, unread := entry.Info()
		edited := unread != nil || record != nil && entry.Name() != PageFile && info.ModTime().After(record.ModTime())
		if exportedName().MatchString(entry.Name()) && !edited {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	_ = os.Remove(dir) // This fails, as it should, if a file of the user's is left.
	return err
}
