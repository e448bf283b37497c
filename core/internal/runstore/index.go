package runstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
)

// entry is a line of the index, written when a run starts or resumes. The index only gives the order of the runs.
// It proves nothing, and where it is missing it is rebuilt from the runs' own records.
type entry struct {
	Sequence int    `json:"sequence"`
	Run      string `json:"run"`
}

func (s Store) index() string { return s.root.State("runs", "index.ndjson") }

// Enter makes a run the latest one, and returns its sequence number.
func (s Store) Enter(ctx context.Context, run string) (int, error) {
	held, err := s.lockIndex(ctx)
	if err != nil {
		return 0, err
	}
	defer held.Release()
	entries, rebuilt, err := s.lastEntries(firstWindow)
	if err != nil {
		return 0, err
	}
	next := entry{Sequence: 1, Run: run}
	for _, earlier := range entries {
		next.Sequence = max(next.Sequence, earlier.Sequence+1)
	}
	if rebuilt {
		return next.Sequence, s.writeIndex(append(entries, next))
	}
	return next.Sequence, statefile.Append(s.index(), next)
}

func (s Store) lockIndex(ctx context.Context) (*lock.Lock, error) {
	return lock.Acquire(ctx, s.root.Lock("run-index"), lock.Exclusive, time.Minute)
}

func (s Store) writeIndex(entries []entry) error {
	if err := os.MkdirAll(s.root.State("runs"), 0o700); err != nil {
		return err
	}
	var lines []byte
	for _, e := range entries {
		line, _ := json.Marshal(e)
		lines = append(append(lines, line...), '\n')
	}
	return statefile.Write(s.index(), lines)
}

// firstWindow is how many bytes are read from the end of the index at first. That covers about a hundred runs.
const firstWindow = 6 << 10

// lastEntries lists the entries in the last bytes of the index, the latest last. A resumed run has several.
func (s Store) lastEntries(window int64) (entries []entry, rebuilt bool, err error) {
	_, err = statefile.Scan(s.index(), max(0, s.indexSize()-window), func(line []byte, _ int64) {
		// The first line may be cut off, and then is no JSON.
		if e := (entry{}); json.Unmarshal(line, &e) == nil && isRunID(e.Run) {
			entries = append(entries, e)
		}
	})
	if err != nil || len(entries) > 0 {
		return entries, false, err
	}
	entries, err = s.rebuildIndex()
	return entries, true, err
}

func (s Store) indexSize() int64 {
	if info, err := os.Stat(s.index()); err == nil {
		return info.Size()
	}
	return 0
}

// Latest yields each run once, beginning with the one that started or resumed last. It reads only as far back as its
// caller goes, so old runs cost nothing. A run that cannot be read comes with its error, and a deleted one is left out.
func (s Store) Latest() iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		seen := map[string]bool{}
		for window, whole := int64(firstWindow), false; !whole; window *= 8 {
			entries, rebuilt, err := s.lastEntries(window)
			if err != nil {
				yield(Run{}, err)
				return
			}
			whole = rebuilt || window >= s.indexSize()
			for _, e := range slices.Backward(entries) {
				if seen[e.Run] {
					continue
				}
				seen[e.Run] = true
				if run, err := s.read(e.Run); !errors.Is(err, fs.ErrNotExist) && !yield(run, err) {
					return
				}
			}
		}
	}
}

// names lists the folders that may hold a run.
func (s Store) names() (names []string, err error) {
	for _, dir := range []string{s.root.State("runs"), s.root.Reports()} {
		folders, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, folder := range folders {
			if folder.IsDir() && folder.Name()[0] != '.' {
				names = append(names, folder.Name())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// rebuildIndex passes over a record that cannot be read, so that a spoilt old run harms no other.
func (s Store) rebuildIndex() ([]entry, error) {
	names, err := s.names()
	var records []loop.Record
	for _, name := range names {
		if run, err := s.read(name); err == nil {
			run.Run = name
			records = append(records, run.Record)
		}
	}
	slices.SortFunc(records, byOrder)
	entries := make([]entry, len(records))
	for i, record := range records {
		entries[i] = entry{record.Sequence, record.Run}
	}
	return entries, err
}

// byOrder falls back on the clock only for records that have no sequence, or the same one.
func byOrder(a, b loop.Record) int {
	return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), a.Timestamp.Compare(b.Timestamp))
}
