package changes

import (
	"context"
	"os"
	"strings"
	"time"
)

// OldSnapshotFiles lists the files of the private store that were written before a time, and that none of the
// snapshots to keep needs. The record of unapproved edits has its own copies. No run may be going.
func (r *Repo) OldSnapshotFiles(ctx context.Context, keep []string, before time.Time) (old []string, err error) {
	needed, err := r.storeGit().feed(ctx, keep, "\n",
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	files := objectFiles(r.store.objects())
	for id := range strings.FieldsSeq(needed) {
		delete(files, id)
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.ModTime().Before(before) {
			old = append(old, file)
		}
	}
	return old, nil
}

// TrackedBelow lists the files below a folder that git tracks, as paths from that folder.
func TrackedBelow(ctx context.Context, dir string) ([]string, error) {
	if !exists(dir) {
		return nil, nil
	}
	out, err := gitIn(dir).command("ls-files", "-z").Output(ctx)
	return splitAtNUL(out), err
}
