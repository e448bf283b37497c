package runstore

import (
	"bytes"
	"os"
	"slices"

	"multi-agent-mux/core/internal/loop"
)

// RunsFrom lists the runs that have measured a change from this base, the latest first. It reads no export, since
// a commit may have brought one along, and it passes over a run that cannot be read.
func (s Store) RunsFrom(base string) (records []loop.Record, err error) {
	entries, _, err := s.lastEntries(s.indexSize())
	seen := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		if seen[entry.Run] {
			continue
		}
		seen[entry.Run] = true
		// Searching the bytes first spares decoding thousands of runs for every commit.
		if content, _ := os.ReadFile(s.File(entry.Run, stateFile)); !bytes.Contains(content, []byte(base)) {
			continue
		}
		if state, err := s.Load(entry.Run); err == nil && state.BaseTree == base {
			records = append(records, state.Record)
		}
	}
	return records, err
}
