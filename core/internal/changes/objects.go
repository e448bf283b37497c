package changes

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/parallel"
)

func newHash(name string) hash.Hash {
	if name == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

// objectFile is where a folder of objects keeps one that is not in a pack.
func objectFile(objects, id string) string { return filepath.Join(objects, id[:2], id[2:]) }

// objectFiles maps the IDs of the unpacked objects in a folder to their files.
func objectFiles(objects string) map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(os.DirFS(objects), "[0-9a-f][0-9a-f]/[0-9a-f]*")
	for _, name := range names {
		files[strings.Replace(name, "/", "", 1)] = filepath.Join(objects, name)
	}
	return files
}

// sizes returns the size of each of the objects that git can find.
func (g git) sizes(ctx context.Context, ids []string) (map[string]int64, error) {
	out, err := g.feed(ctx, ids, "\n", "cat-file", "--batch-check=%(objectname) %(objectsize)")
	found := map[string]int64{}
	for line := range strings.Lines(out) {
		var id string
		var size int64
		if _, missing := fmt.Sscan(line, &id, &size); missing == nil {
			found[id] = size
		}
	}
	return found, err
}

// readBlobs returns the content of those blobs that have at most limit bytes, and whether git has found all the IDs.
func (g git) readBlobs(ctx context.Context, ids []string, limit int64) (map[string]string, bool, error) {
	contents := map[string]string{}
	if len(ids) == 0 {
		return contents, true, nil
	}
	// The git that reads them starts while another still measures them, since starting is most of the time.
	requests, request := io.Pipe()
	var sizes map[string]int64
	var wanted []string
	var measuring parallel.Group
	measuring.Go(func() (err error) {
		defer request.Close()
		sizes, err = g.sizes(ctx, ids)
		for id, size := range sizes {
			if size <= limit {
				wanted = append(wanted, id)
				_, _ = fmt.Fprintln(request, id)
			}
		}
		return err
	})
	read := g.command("cat-file", "--batch=")
	read.Stdin = requests
	out, err := read.Output(ctx)
	if err = errors.Join(requests.Close(), cmp.Or(measuring.Wait(), err)); err != nil {
		return nil, false, err
	}
	for _, id := range wanted { // Each comes between an empty header line and a line break.
		if int64(len(out)) < sizes[id]+2 {
			return nil, false, fmt.Errorf("git could not read the object %s", id)
		}
		contents[id], out = out[1:1+sizes[id]], out[sizes[id]+2:]
	}
	isMissing := func(id string) bool { _, found := sizes[id]; return !found }
	return contents, !slices.ContainsFunc(ids, isMissing), nil
}

func (g git) writeBlob(ctx context.Context, content string) (id string, err error) {
	id, err = g.feed(ctx, []string{content}, "", "hash-object", "-w", "--stdin")
	return strings.TrimSpace(id), err
}

// copyObjects copies into a folder of objects those of ids that it lacks and that git can find.
func (r *Repo) copyObjects(ctx context.Context, from git, ids []string, objects string) error {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return exists(objectFile(objects, id)) || r.linkObject(id, objects)
	})
	if len(ids) == 0 || r.transfer(ctx, from, ids, objects) == nil {
		return nil
	}
	found, err := from.sizes(ctx, ids)
	ids = slices.DeleteFunc(ids, func(id string) bool { _, ok := found[id]; return !ok })
	if err != nil || len(ids) == 0 {
		return err
	}
	return r.transfer(ctx, from, ids, objects)
}

// linkObject gives an object of the store a second name in another of MAM's folders, which takes no disk space and no
// git process. It reports false for one that is packed, emptied by a power cut or on another disk.
// No file is shared with the user's objects, so that damage to MAM's copy cannot reach theirs.
func (r *Repo) linkObject(id, objects string) bool {
	file, link := objectFile(r.store.objects(), id), objectFile(objects, id)
	info, err := os.Lstat(file)
	return objects != r.objects && err == nil && info.Size() > 0 &&
		os.MkdirAll(filepath.Dir(link), 0o700) == nil && os.Link(file, link) == nil
}

// transfer fails if one of the objects is missing. A partial clone first downloads those that it lacks, all at once.
func (r *Repo) transfer(ctx context.Context, from git, ids []string, objects string) error {
	if err := os.MkdirAll(objects, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(r.store.path("drafts"), "")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	pack := from.command("pack-objects", "--quiet", "--window=0", "--stdout")
	pack.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	buffered := bufio.NewWriter(file)
	if err := errors.Join(pack.Stream(ctx, buffered), buffered.Flush()); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	unpack := r.storeGit().withObjects(objects).command("unpack-objects", "-q")
	unpack.Stdin = file
	_, err = unpack.Output(ctx)
	return err
}
