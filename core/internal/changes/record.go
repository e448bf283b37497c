package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"time"

	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/statefile"
)

const (
	recordVersion = 1
	// recordPatience is how long a command waits for another one that is writing the record.
	recordPatience = 10 * time.Minute
)

// Watch says whose the changes to a working tree are, from one look at it to the next.
type Watch string

const (
	// NoRun means that all changes are the user's.
	NoRun Watch = ""
	// CreatorIdle means that changes are the run's, except for the user's commits, branch switches and pulls.
	CreatorIdle Watch = "creator_idle"
	// CreatorWorking means that changes are the run's, except for the user's branch switches, and for pulls.
	CreatorWorking Watch = "creator_working"
)

// mark is a working tree as one look found it.
type mark struct {
	Tree string `json:"tree"`
	Head string `json:"head"`
	// Reflog is the reflogStamp.
	Reflog int64     `json:"reflog"`
	Time   time.Time `json:"time"`
}

// record lists the edits to one working tree that no review has passed.
// It lies in git's own folder, where `git clean` does not reach and no agent's sandbox may write.
type record struct {
	Version int `json:"version"`
	// Last is the latest look. Watch stays as it is when a runner is killed, so the next look makes up for it.
	Last  mark  `json:"last"`
	Watch Watch `json:"watch,omitempty"`
	// Edits are in the order in which they were made.
	Edits []edit `json:"edits,omitempty"`
	// Pending are the latest edits, as pairs of snapshots. A run that is approved at once never lists their files.
	Pending []span `json:"pending,omitempty"`
	// Accepted is the tree that was last approved, or waived with --fresh, until a run changes the files or HEAD.
	Accepted string `json:"accepted,omitempty"`
	// Started is when the latest run began, and StartHead is the commit on which it did.
	Started   time.Time `json:"started,omitzero"`
	StartHead string    `json:"start_head,omitempty"`
	// StartedClean is set if HEAD, the index and the working tree were then alike, and held no recorded edit.
	StartedClean bool `json:"started_clean,omitempty"`
	// Since is the start of the first run after the last approval, and Commits were made in runs since then.
	Since   time.Time `json:"since,omitzero"`
	Commits []Commit  `json:"commits,omitempty"`
	// MainCheckout is the main checkout at the start of the creator's turn, if this is a linked worktree.
	MainCheckout mark `json:"main_checkout,omitzero"`
}

// editsFor lists the edits that a tree may hold. Those that the accepted tree held were struck, so it needs no search.
func (rec record) editsFor(tree string) []edit {
	if tree == rec.Accepted {
		return nil
	}
	return rec.Edits
}

func (r *Repo) recordFile() string { return filepath.Join(r.gitDir, "mam", "unapproved.json") }

// editObjects holds both versions of each recorded edit, where `git gc` does not remove them.
func (r *Repo) editObjects() string { return filepath.Join(r.gitDir, "mam", "edit-objects") }

// runObjects holds what the store keeps for record.Last and record.Pending, in case `git clean` removes the store.
func (r *Repo) runObjects() string { return filepath.Join(r.gitDir, "mam", "run-objects") }

// readRecord returns an empty record if there is none yet.
func (r *Repo) readRecord() (record, error) {
	var rec record
	err := statefile.ReadJSON(r.recordFile(), recordVersion, &rec)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	}
	for i := 0; err == nil && i < len(rec.Edits); i++ {
		if rec.Edits[i].Path, err = strconv.Unquote(rec.Edits[i].Path); err != nil {
			err = statefile.Damaged(r.recordFile(), "a path is not in quotes")
		}
	}
	return rec, err
}

// CheckRecord returns an error if the working tree that holds dir has a record that cannot be read.
func CheckRecord(ctx context.Context, dir string) error {
	found, err := locate(ctx, dir)
	if err != nil {
		return nil // Check reports that.
	}
	_, err = (&Repo{checkout: found}).readRecord()
	return err
}

// updateRecord lets change work on the record under its lock, and saves the result unless change fails.
func (r *Repo) updateRecord(ctx context.Context, change func(*record) error) error {
	held, err := lock.Acquire(ctx, r.recordFile()+".lock", lock.Exclusive, recordPatience)
	if err != nil {
		return statefile.WriteError(r.recordFile(), err)
	}
	defer held.Release()
	rec, err := r.readRecord()
	if err != nil {
		return err
	}
	before := rec
	rec.Edits = slices.Clone(rec.Edits)
	if err := change(&rec); err != nil || reflect.DeepEqual(rec, before) {
		return err
	}
	if !slices.Equal(rec.Edits, before.Edits) {
		if err := r.copyObjects(ctx, r.storeGit(), blobsOf(rec.Edits), r.editObjects()); err != nil {
			return fmt.Errorf("cannot keep the unapproved edits in %s: %w", r.editObjects(), err)
		}
	}
	if err := r.writeRecord(rec); err != nil {
		return err
	}
	if len(rec.Edits) < len(before.Edits) {
		removeObjectsExcept(r.editObjects(), blobsOf(rec.Edits))
	}
	return nil
}

func (r *Repo) writeRecord(rec record) error {
	rec.Version, rec.Edits = recordVersion, slices.Clone(rec.Edits)
	for i, e := range rec.Edits { // A file's name need not be UTF-8, and JSON would change one that is not.
		rec.Edits[i].Path = strconv.Quote(e.Path)
	}
	return statefile.WriteJSON(r.recordFile(), rec)
}

// shelter copies into runObjects those of the objects that the store holds.
func (r *Repo) shelter(ctx context.Context, ids []string) error {
	borrowed := func(id string) bool { return !exists(objectFile(r.store.objects(), id)) }
	return r.copyObjects(ctx, r.storeGit(), slices.DeleteFunc(slices.Clone(ids), borrowed), r.runObjects())
}

func removeObjectsExcept(objects string, ids []string) {
	unused := objectFiles(objects)
	for _, id := range ids {
		delete(unused, id)
	}
	for _, file := range unused {
		_ = os.Remove(file)
		_ = os.Remove(filepath.Dir(file)) // Every later search would read an empty folder.
	}
}
