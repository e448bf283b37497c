package runstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
)

// The files that every export has.
const (
	RecordFile  = "run.json"
	SummaryFile = "summary.md"
)

// PageFile is where `mam report --html` saves its page. The next export of the run outdates it.
const PageFile = "report.html"

// ExportDir is the folder in which a run's reports appear when it ends.
func (s Store) ExportDir(run string) string { return filepath.Join(s.root.Reports(), run) }

// Export writes a run's record, the texts by their file names, and the diff, all with secrets masked. The folder
// appears whole or not at all.
func (s Store) Export(record loop.Record, texts map[string]string, writeDiff func(path string) error) error {
	record, err := Masked(record)
	if err = errors.Join(err, s.prepareReports()); err != nil {
		return err
	}
	staging := filepath.Join(s.root.Reports(), ".staging-"+record.Run)
	staged, old, target := filepath.Join(staging, "new"), filepath.Join(staging, "old"), s.ExportDir(record.Run)
	_ = os.Rename(old, target) // An export that was killed between its two renames has left the folder here.
	defer func() { _ = os.RemoveAll(staging) }()
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(staged, 0o700), s.ignoreExport(staged)); err != nil {
		return err
	}
	var writes parallel.Group
	for name, content := range texts {
		if content != "" {
			writes.Go(func() error {
				return statefile.Write(filepath.Join(staged, name), []byte(secret.Mask(content)))
			})
		}
	}
	writes.Go(func() error { return statefile.WriteJSON(filepath.Join(staged, RecordFile), record) })
	if diff := filepath.Join(staged, DiffFile); record.Tree != "" {
		writes.Go(func() error {
			if err := writeDiff(diff); err != nil {
				return err
			}
			return secret.MaskFile(diff)
		})
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	// The record is made the newest file, so that a file which is newer still is known to be edited.
	if err := errors.Join(touch(filepath.Join(staged, RecordFile)), keepUsersFiles(target, staged)); err != nil {
		return err
	}
	if err := os.Rename(target, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(staged, target)
}

func touch(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) }

// keepUsersFiles carries over what the user has added to an earlier export of the run. A report that the user has
// edited is kept beside the new one, with ".edited" after its name.
func keepUsersFiles(earlier, staged string) error {
	entries, _ := os.ReadDir(earlier)
	record, _ := os.Stat(filepath.Join(earlier, RecordFile))
	for _, entry := range entries {
		from, to := filepath.Join(earlier, entry.Name()), filepath.Join(staged, entry.Name())
		info, err := entry.Info()
		if err != nil {
			return err
		}
		isUsers := record != nil && info.ModTime().After(record.ModTime())
		if exists(to) && !isUsers || entry.Name() == PageFile {
			continue
		}
		for taken := exists(to); taken; taken = exists(to) || exists(filepath.Join(earlier, filepath.Base(to))) {
			to += ".edited"
		}
		if entry.IsDir() {
			err = os.CopyFS(to, os.DirFS(from))
		} else {
			err = os.Link(from, to)
		}
		if err == nil && isUsers {
			err = touch(to) // It stays newer than the record, so that `mam prune` leaves it.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
