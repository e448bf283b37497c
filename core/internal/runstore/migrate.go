package runstore

import (
	"errors"
	"io/fs"
	"os"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/loop/tags"
)

// In format 1 the checkpoint was a regular file, a run's folder held no state and no briefs, and there was no index.

// upgraded converts a record in memory. Exported files are never rewritten.
func upgraded(record loop.Record) loop.Record {
	if record.Version == 1 {
		for _, objection := range record.Objections {
			if verdict, heard := record.ReviewStatus[objection.Reviewer]; heard && verdict.Round == objection.Round {
				verdict.Escalates = tags.Parse(objection.Text).Escalates()
				record.ReviewStatus[objection.Reviewer] = verdict
			}
		}
	}
	record.Version = loop.RecordVersion
	return record
}

// Migrate moves a checkpoint of format 1 into its run's folder. The caller holds the loop lock.
// A damaged checkpoint is left for Current to refuse.
func (s Store) Migrate(mode loop.Mode) error {
	if info, err := os.Lstat(s.checkpoint(mode)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	state, err := s.Current(mode)
	if err != nil {
		return nil
	}
	// Format 1 read the user's briefs anew at each resume, so those of today are the nearest to the run's own.
	if _, err := os.Stat(s.Briefs(state.Run)); errors.Is(err, fs.ErrNotExist) {
		err := os.CopyFS(s.Briefs(state.Run), os.DirFS(s.root.BriefOverrides()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(err, os.RemoveAll(s.Briefs(state.Run)))
		}
	}
	if err := s.Save(state); err != nil {
		return err
	}
	return s.MakeCurrent(state.Record)
}
