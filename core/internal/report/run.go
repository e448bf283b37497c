// Package report finds the runs of a control root, and makes a page of one.
package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/loop"
)

// Run is a record, and the folder with its diff and its reports.
type Run struct {
	loop.Record
	Folder string
}

// Places are where runs are recorded.
type Places struct {
	// Reports has the runs that ended. One that goes on, or was killed, has only a checkpoint and a folder in Working.
	Reports, Working string
	Checkpoints      []string
}

// Find returns the run of that name or folder, and for no name the one that was active last.
func (p Places) Find(name string) (Run, error) {
	if name != "" {
		name = filepath.Base(name)
	}
	runs, err := p.promoted(name)
	if err != nil {
		return Run{}, err
	}
	for _, path := range p.Checkpoints {
		record, err := loop.ReadRecord(path)
		if err == nil && (name == "" || name == record.Run) {
			runs = append(runs, Run{record, filepath.Join(p.Working, filepath.Base(record.Run))})
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) && name == "" {
			return Run{}, err
		}
	}
	switch {
	case len(runs) > 0: // of equals MaxFunc takes the first, which is the promoted one
		return slices.MaxFunc(runs, func(a, b Run) int { return a.Timestamp.Compare(b.Timestamp) }), nil
	case name == "":
		return Run{}, errors.New("there is no run to report on; start one with `mam loop --task TEXT` or `mam review`")
	}
	return Run{}, fmt.Errorf("no run is named %q; each has a folder in %s", name, p.Reports)
}

// promoted reads one run, or all. A folder without a record is someone else's.
func (p Places) promoted(name string) (runs []Run, err error) {
	entries, err := os.ReadDir(p.Reports)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() || name != "" && name != entry.Name() {
			continue
		}
		folder := filepath.Join(p.Reports, entry.Name())
		record, err := loop.ReadRecord(filepath.Join(folder, loop.RecordFile))
		if errors.Is(err, fs.ErrNotExist) {
			record, err = loop.ReadShellRun(folder)
		}
		if err == nil {
			runs = append(runs, Run{record, folder})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return runs, nil
}

// WorkingTree is the folder that the run judged. One inside the control root moves, and is copied, with it.
func (r Run) WorkingTree(root string) string {
	if inside, err := filepath.Rel(r.Root, r.Options.Dir); err == nil && filepath.IsLocal(inside) {
		return filepath.Join(root, inside)
	}
	return r.Options.Dir
}
