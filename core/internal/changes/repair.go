package changes

import (
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Spoilt lists the files in the snapshot store that are damaged, as after a power cut. It changes nothing.
func Spoilt(ctx context.Context, stateDir string) []string {
	var spoilt []string
	for _, hashName := range []string{"sha1", "sha256"} {
		spoilt = append(spoilt, spoiltObjects(ctx, filepath.Join(stateDir, hashName, "objects"), hashName)...)
	}
	return spoilt
}

func spoiltObjects(ctx context.Context, objects, hashName string) []string {
	var spoilt []string
	for id, file := range objectFiles(objects) {
		if ctx.Err() == nil && isSpoilt(file, id, hashName) {
			spoilt = append(spoilt, file)
		}
	}
	packs, _ := fs.Glob(os.DirFS(objects), "pack/*.idx")
	for _, index := range packs {
		g := gitIn(filepath.Dir(objects)).withEnv("GIT_DIR=.")
		if _, err := g.run(ctx, "verify-pack", filepath.Join(objects, index)); err != nil && ctx.Err() == nil {
			spoilt = append(spoilt, filepath.Join(objects, index))
		}
	}
	slices.Sort(spoilt)
	return spoilt
}

// isSpoilt reports whether an object's file holds anything but what its ID stands for.
func isSpoilt(file, id, hashName string) bool {
	compressed, err := os.Open(file)
	if err != nil {
		return false
	}
	defer compressed.Close()
	content, err := zlib.NewReader(compressed)
	if err != nil {
		return true
	}
	sum := newHash(hashName)
	_, err = io.Copy(sum, content)
	return err != nil || fmt.Sprintf("%x", sum.Sum(nil)) != id
}

// removeSpoilt deletes MAM's damaged objects, and reports whether there were any.
// git never writes an object whose file exists, so only then can they be written again.
func (r *Repo) removeSpoilt(ctx context.Context) (found bool) {
	for _, objects := range []string{r.store.objects(), r.editObjects(), r.runObjects()} {
		for _, file := range spoiltObjects(ctx, objects, r.hashName) {
			_ = os.Remove(file)
			found = true
		}
	}
	if found {
		r.known.Clear()
	}
	return found
}

// fetchBlobs brings into the store the versions of edits that it lacks, and returns the IDs that cannot be had.
// A large file may still be on disk, a nested repository has its own objects, and a partial clone can download them.
func (r *Repo) fetchBlobs(ctx context.Context, edits []edit) (lost map[string]bool, err error) {
	missing := map[string]string{}
	for _, e := range edits {
		for _, v := range []version{e.Before, e.After} {
			if v.isBlob() {
				missing[v.ID] = e.Path
			}
		}
	}
	if err := r.dropStored(ctx, missing); err != nil {
		return nil, err
	}
	for _, source := range []func(context.Context, checkout, map[string]string) error{r.readFromDisk, r.readFromGit} {
		for folder, files := range r.byRepository(missing) {
			owner, err := r.locateNested(ctx, folder)
			if err == nil {
				_ = source(ctx, owner, files) // What one source lacks is left to the next, or is reported as lost.
			}
		}
		if err := r.dropStored(ctx, missing); err != nil {
			return nil, err
		}
	}
	lost = map[string]bool{}
	for id := range missing {
		lost[id] = true
	}
	return lost, nil
}

// dropStored deletes the blobs that can be read from a map of IDs to paths.
func (r *Repo) dropStored(ctx context.Context, blobs map[string]string) error {
	stored, err := r.storeGit().sizes(ctx, slices.Collect(maps.Keys(blobs)))
	for id := range stored {
		delete(blobs, id)
	}
	return err
}

// byRepository splits a map of IDs to paths by the folder of the innermost repository that holds each path.
func (r *Repo) byRepository(blobs map[string]string) map[string]map[string]string {
	groups := map[string]map[string]string{}
	for id, file := range blobs {
		folder := path.Dir(file)
		for folder != "." && !isRepository(filepath.Join(r.top, folder)) {
			folder = path.Dir(folder)
		}
		if groups[folder] == nil {
			groups[folder] = map[string]string{}
		}
		groups[folder][id] = strings.TrimPrefix(file, folder+"/")
	}
	return groups
}

func (r *Repo) readFromDisk(ctx context.Context, owner checkout, blobs map[string]string) error {
	d := r.store.newDraft(owner)
	defer d.discard()
	paths := slices.Sorted(maps.Values(blobs))
	return d.addFiles(ctx, slices.DeleteFunc(paths, func(path string) bool { return !isFile(owner.top, path) }))
}

func (r *Repo) readFromGit(ctx context.Context, owner checkout, blobs map[string]string) error {
	return r.copyObjects(ctx, gitIn(owner.top), slices.Collect(maps.Keys(blobs)), r.store.objects())
}
