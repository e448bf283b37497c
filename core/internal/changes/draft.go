package changes

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// draftSettings override whatever would let git overlook an edit, run a hook, or write into the user's repository.
var draftSettings = []string{
	"core.fsmonitor=", "core.untrackedCache=false", "core.ignoreStat=false", "core.trustctime=true",
	"core.checkStat=default", "core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false",
	"core.safecrlf=false", "core.protectNTFS=false", "core.hooksPath=" + os.DevNull, "core.looseCompression=1",
	"submodule.recurse=false", "index.skipHash=true",
}

// draft is a throw-away index in which a tree is put together. Nothing shares it, so it needs no lock.
type draft struct {
	checkout
	// file is the index. It has no folder of its own, because making one takes longer than the rest of a draft.
	file string
	// git runs in the user's working tree, and writes to the store.
	git git
}

// storedTree is a tree in the store.
type storedTree struct {
	id string
	// kept lists the objects that the store holds for it.
	kept []string
}

// nestedTree is the tree of a nested repository, at its path in the outer one.
type nestedTree struct {
	path string
	storedTree
	// objects is where that repository keeps its own.
	objects string
}

func (s store) newDraft(of checkout) *draft {
	file := s.path("drafts", rand.Text())
	g := gitIn(of.top).withObjects(s.objects(), of.objects).withEnv("GIT_INDEX_FILE=" + file)
	// The filter of Git LFS saves a copy of each file that it reads. Here the copy goes away with the draft.
	g.settings = append(slices.Clone(draftSettings), "lfs.storage="+file+".lfs")
	return &draft{of, file, g}
}

func (d *draft) discard() {
	for _, suffix := range []string{"", ".lock", ".lfs"} {
		_ = os.RemoveAll(d.file + suffix)
	}
}

// copyIndex starts the draft from one of the user's, whose file times spare git from reading unchanged files.
func (d *draft) copyIndex(path string) error {
	original, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer original.Close()
	info, err := original.Stat()
	if err != nil {
		return err
	}
	private, err := os.OpenFile(d.file, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(private, original)
	// git distrusts the entries that are as new as the index. A later time would hide an edit made in that second.
	return errors.Join(err, private.Close(), os.Chtimes(private.Name(), info.ModTime(), info.ModTime()))
}

// addFiles reads files from the disk into the draft.
func (d *draft) addFiles(ctx context.Context, paths []string, options ...string) error {
	args := slices.Concat([]string{"update-index", "--add", "--remove", "--replace"}, options)
	_, err := d.git.feed(ctx, paths, "\x00", append(args, "-z", "--stdin")...)
	return err
}

// finish adds the nested trees to a draft, and turns it into a tree that lasts.
func (r *Repo) finish(ctx context.Context, d *draft, nested []nestedTree) (storedTree, error) {
	var tree storedTree
	borrowed := []string{d.objects}
	for _, inner := range nested {
		borrowed, tree.kept = append(borrowed, inner.objects), append(tree.kept, inner.kept...)
	}
	g := d.git.withObjects(r.store.objects(), borrowed...)
	for _, inner := range nested {
		if _, err := g.run(ctx, "read-tree", "-i", "--prefix="+inner.path+"/", inner.id); err != nil {
			return storedTree{}, err
		}
	}
	var err error
	if tree.id, err = g.writeTree(ctx); err != nil {
		return storedTree{}, err
	}
	if r.isCommitted(tree.id) { // git keeps all of a commit, so the store need not.
		return tree, nil
	}
	// A nested repository has kept its own changed files, and a diff can fetch the others from it.
	kept, err := r.keep(ctx, g, d.checkout, tree.id, func(path string) bool {
		return slices.ContainsFunc(nested, func(inner nestedTree) bool {
			return strings.HasPrefix(path, inner.path+"/")
		})
	})
	tree.kept = append(tree.kept, kept...)
	return tree, err
}

// entry is a line of `git ls-files --stage -v`.
type entry struct {
	tag string
	version
	path string
}

func parseEntry(line string) entry {
	tag, rest, _ := strings.Cut(line, " ")
	if tag == untrackedTag {
		return entry{tag: tag, path: rest}
	}
	mode, rest, _ := strings.Cut(rest, " ")
	id, rest, _ := strings.Cut(rest, " ")
	_, path, _ := strings.Cut(rest, "\t")
	return entry{tag, version{mode, id}, path}
}

// removal is the instruction for amendIndex that takes the entry out.
func (e entry) removal() string { return "0 " + e.ID + "\t" + e.path }

// addition is the instruction for amendIndex that puts the entry in, without any flag that it had.
func (e entry) addition() string { return e.Mode + " " + e.ID + "\t" + e.path }

func (g git) amendIndex(ctx context.Context, instructions []string) error {
	_, err := g.feed(ctx, instructions, "\x00", "update-index", "-z", "--index-info")
	return err
}

func (g git) writeTree(ctx context.Context) (string, error) {
	// Looking up every blob would take longer than all the rest, and would download those that a partial clone lacks.
	return g.run(ctx, "write-tree", "--missing-ok")
}
