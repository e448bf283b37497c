package runner

import (
	"context"
	"sync"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/changes"
)

// diffs writes each of a run's diffs once, however many jobs are shown it. Its methods may be called concurrently.
type diffs struct {
	repo *changes.Repo
	// files maps a path to its *diffFile.
	files sync.Map
}

type diffFile struct {
	sync.Mutex
	// from and to are the trees whose diff the file holds. They are empty until it has been written whole.
	from, to string
}

// lock returns the file at path, which the caller must unlock.
func (d *diffs) lock(path string) *diffFile {
	stored, _ := d.files.LoadOrStore(path, &diffFile{})
	file := stored.(*diffFile)
	file.Lock()
	return file
}

func (d *diffs) save(ctx context.Context, from, to, path string) error {
	file := d.lock(path)
	defer file.Unlock()
	if file.from == from && file.to == to {
		return nil
	}
	file.from, file.to = "", ""
	err := d.repo.SaveDiff(ctx, from, to, path)
	if err == nil {
		file.from, file.to = from, to
	}
	return err
}

// copy writes a diff to target. It asks git only if the file at saved holds another diff, or is gone.
func (d *diffs) copy(ctx context.Context, from, to, saved, target string) error {
	file := d.lock(saved)
	defer file.Unlock()
	if file.from == from && file.to == to && statefile.Copy(saved, target) == nil {
		return nil
	}
	return d.repo.SaveDiff(ctx, from, to, target)
}

// hiddenText describes the changed files whose text the diff at path does not show.
func (d *diffs) hiddenText(path string) (string, error) {
	defer d.lock(path).Unlock()
	return changes.HiddenText(path)
}
