package changes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxMergedFile is the size up to which two changes to one file are combined. In a larger one they overlap.
const maxMergedFile = 64 << 20

// merge carries edits over to files that may have changed since. It returns the edits that lead on from now, and the
// files in which the two changes overlap. Such a file gets conflict markers if it is text, and else the edit's version.
func (r *Repo) merge(
	ctx context.Context, edits []edit, now map[string]version,
) (merged []edit, overlapping []string, err error) {
	for _, e := range edits {
		result, clean := e.After, true
		if now[e.Path] != e.Before && now[e.Path] != e.After {
			if result, clean, err = r.mergeFile(ctx, e, now[e.Path]); err != nil {
				return nil, nil, err
			}
		}
		if !clean {
			overlapping = append(overlapping, e.Path)
		}
		if result != now[e.Path] {
			merged = append(merged, edit{Path: e.Path, Before: now[e.Path], After: result})
		}
	}
	return merged, overlapping, nil
}

func (r *Repo) mergeFile(ctx context.Context, e edit, now version) (result version, clean bool, err error) {
	if !e.After.exists() {
		return now, false, nil
	}
	both := []edit{e, {Path: e.Path, After: now}}
	if _, err := r.fetchBlobs(ctx, both); err != nil {
		return result, false, err
	}
	contents, _, err := r.storeGit().readBlobs(ctx, blobsOf(both), maxMergedFile)
	if err != nil {
		return result, false, err
	}
	var sides []string
	for i, v := range []version{now, e.Before, e.After} {
		content, found := contents[v.ID]
		bothAdded := i == 1 && !v.exists()
		if !bothAdded && (!found || !v.isFile() || !isText(content) || lfsPointer().MatchString(content)) {
			return e.After, false, nil
		}
		sides = append(sides, content)
	}
	content, clean, err := r.mergeTexts(ctx, sides)
	if err != nil {
		return result, false, err
	}
	mode := now.Mode
	if now.Mode == e.Before.Mode {
		mode = e.After.Mode
	}
	result, err = r.writeVersion(ctx, mode, content)
	return result, clean, err
}

// mergeTexts takes the present text, the one before the edit and the one after it.
func (r *Repo) mergeTexts(ctx context.Context, sides []string) (merged string, clean bool, err error) {
	folder, err := os.MkdirTemp(r.store.path("drafts"), "")
	if err != nil {
		return "", false, err
	}
	defer os.RemoveAll(folder)
	labels := []string{"this branch", "before both changes", "the run's change"}
	args := []string{"merge-file", "--stdout", "--diff3"}
	for i, label := range labels {
		if err := os.WriteFile(filepath.Join(folder, label), []byte(sides[i]), 0o600); err != nil {
			return "", false, err
		}
		args = append(args, "-L", label, filepath.Join(folder, label))
	}
	merged, err = r.storeGit().command(args...).Output(ctx)
	// The exit code is the number of conflicts, up to 127.
	if exit, is := errors.AsType[*exec.ExitError](err); is && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return merged, false, nil
	}
	return merged, true, err
}

// mergeOnDisk is merge for the files as they are now, of which snapshot is the latest look. It changes none of them.
// It does copy them into git's own objects, as `git stash` would, because a snapshot keeps only the hash of a large
// file and only the pointer of one in Git LFS.
func (r *Repo) mergeOnDisk(
	ctx context.Context, edits []edit, snapshot string,
) (merged []edit, overlapping []string, err error) {
	paths := pathsOf(edits)
	now, err := r.versionsIn(ctx, snapshot, paths)
	if err != nil {
		return nil, nil, err
	}
	present := slices.DeleteFunc(slices.Clone(paths), func(file string) bool { return !isFile(r.top, file) })
	copied, err := r.writeInGit(ctx, func(d *draft) error { return d.addFiles(ctx, present) })
	if err != nil {
		return nil, nil, err
	}
	onDisk, err := r.versionsIn(ctx, copied, present)
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for file, v := range now {
		seen[strings.ToLower(file)] = seen[strings.ToLower(file)] || v.exists()
	}
	// A file that git ignores must not be overwritten. One that a disk finds under a name in other letter case is not
	// this file, and counts as an obstacle below.
	for _, file := range present {
		if !seen[strings.ToLower(file)] {
			now[file] = onDisk[file]
		}
	}
	merged, overlapping, err = r.merge(ctx, edits, now)
	return merged, append(overlapping, r.obstructed(merged)...), err
}

// obstructed lists the new files that could be written only by deleting a file which is no part of the edits.
func (r *Repo) obstructed(edits []edit) (files []string) {
	removed := map[string]bool{}
	for _, e := range edits {
		removed[filepath.Join(r.top, e.Path)] = !e.After.exists()
	}
	for _, e := range edits {
		if e.Before.exists() {
			continue
		}
		blocked := false
		_ = filepath.WalkDir(filepath.Join(r.top, e.Path), func(file string, found fs.DirEntry, err error) error {
			blocked = blocked || err == nil && !found.IsDir() && !removed[file]
			return nil
		})
		for folder := path.Dir(e.Path); folder != "."; folder = path.Dir(folder) {
			info, err := os.Lstat(filepath.Join(r.top, folder))
			blocked = blocked || err == nil && !info.IsDir() && !removed[filepath.Join(r.top, folder)]
		}
		if blocked {
			files = append(files, e.Path)
		}
	}
	return files
}

// writeFiles puts the result of mergeOnDisk on the disk. A signal does not stop it, so no file is left half written.
func (r *Repo) writeFiles(ctx context.Context, edits []edit) error {
	ctx = context.WithoutCancel(ctx)
	d := r.userDraft()
	defer d.discard()
	var written, removed []string
	for _, e := range edits {
		if e.After.exists() {
			written = append(written, entry{version: e.After, path: e.Path}.addition())
		} else {
			removed = append(removed, e.Path)
		}
	}
	g := d.git.withObjects(r.objects, r.store.objects(), r.editObjects(), r.runObjects())
	if err := g.amendIndex(ctx, written); err != nil {
		return err
	}
	if _, err := g.run(ctx, "checkout-index", "--force", "--all"); err != nil || len(removed) == 0 {
		return err
	}
	return r.removeFiles(ctx, removed)
}

// removeFiles spares what git ignores by now. A run that shortens .gitignore seems to have added the user's own files.
func (r *Repo) removeFiles(ctx context.Context, files []string) error {
	now, err := r.Snapshot(ctx)
	if err != nil {
		return err
	}
	seen, err := r.versionsIn(ctx, now, files)
	for _, file := range files {
		if err != nil || !seen[file].isBlob() {
			continue
		}
		full := filepath.Join(r.top, file)
		err = os.Remove(full)
		// Folders that are empty now go too, as they do in git. Removing any other folder fails.
		for folder := filepath.Dir(full); strings.HasPrefix(folder, r.top+"/") && os.Remove(folder) == nil; {
			folder = filepath.Dir(folder)
		}
	}
	return err
}

// userDraft is an empty draft whose git has the user's own settings, objects and storage for Git LFS.
func (r *Repo) userDraft() *draft {
	d := r.store.newDraft(r.checkout)
	d.git = gitIn(r.top).withEnv("GIT_INDEX_FILE=" + d.file)
	d.git.settings = []string{"core.safecrlf=false", "core.splitIndex=false", "core.fsync=objects"}
	return d
}

// writeInGit returns the tree that fill puts into a userDraft.
func (r *Repo) writeInGit(ctx context.Context, fill func(*draft) error) (string, error) {
	d := r.userDraft()
	defer d.discard()
	if err := fill(d); err != nil {
		return "", err
	}
	return d.git.writeTree(ctx)
}
