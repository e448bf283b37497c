package changes

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// gitlink is the mode of a submodule's entry.
const gitlink = "160000"

// draftSettings override whatever would let git overlook an edit, run a hook, or write into the user's repository.
var draftSettings = []string{
	"core.fsmonitor=", "core.untrackedCache=false", "core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default",
	"core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "core.safecrlf=false", "core.protectNTFS=false",
	"core.hooksPath=" + os.DevNull, "core.looseCompression=1", "submodule.recurse=false",
}

// draft is a throw-away index in which a tree is put together. Nothing shares it, so it needs no lock.
type draft struct {
	checkout
	store  store
	folder string
	git    git
}

// built is a tree, with the stores that it borrows objects from.
type built struct {
	tree     string
	borrowed []string
}

// graft is the tree of a nested repository, at its path in the outer one.
type graft struct {
	path string
	built
}

func (s store) newDraft(of checkout) (*draft, error) {
	folder, err := os.MkdirTemp(s.path("drafts"), "")
	if err != nil {
		return nil, err
	}
	g := s.gitFor(of, of.objects).withEnv("GIT_INDEX_FILE=" + filepath.Join(folder, "index"))
	return &draft{of, s, folder, g}, nil
}

// gitFor is git in a user's working tree, writing to the store.
func (s store) gitFor(of checkout, borrowed ...string) git {
	g := gitIn(of.top).withObjects(s.path("objects"), borrowed...)
	g.settings = draftSettings
	return g
}

func (d *draft) discard() { _ = os.RemoveAll(d.folder) }

// copyIndex starts from the user's index, whose file times spare git from reading unchanged files.
func (d *draft) copyIndex() error {
	original, err := os.Open(d.index)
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
	private, err := os.Create(filepath.Join(d.folder, "index"))
	if err != nil {
		return err
	}
	_, err = io.Copy(private, original)
	// git distrusts the entries that are as new as the index. A later time would hide an edit made in that second.
	return errors.Join(err, private.Close(), os.Chtimes(private.Name(), info.ModTime(), info.ModTime()))
}

// entry is a line of `git ls-files --stage -v`.
type entry struct{ tag, mode, id, path string }

func parseEntry(record string) entry {
	tag, rest, _ := strings.Cut(record, " ")
	if tag == "?" {
		return entry{tag: tag, path: rest}
	}
	mode, rest, _ := strings.Cut(rest, " ")
	id, rest, _ := strings.Cut(rest, " ")
	_, path, _ := strings.Cut(rest, "\t")
	return entry{tag, mode, id, path}
}

// removed and unflagged are instructions for amend.
func (e entry) removed() string   { return "0 " + e.id + "\t" + e.path }
func (e entry) unflagged() string { return e.mode + " " + e.id + "\t" + e.path }

func (d *draft) amend(ctx context.Context, instructions []string) error {
	return d.git.feed(ctx, instructions, "\x00", "update-index", "-z", "--index-info")
}

// write adds the grafts and turns the index into a tree.
func (d *draft) write(ctx context.Context, grafts []graft) (built, error) {
	borrowed := []string{d.objects}
	for _, nested := range grafts {
		borrowed = append(borrowed, nested.borrowed...)
	}
	g := d.git.withObjects(d.store.path("objects"), borrowed...)
	for _, nested := range grafts {
		if _, err := g.run(ctx, "read-tree", "-i", "--prefix="+nested.path+"/", nested.tree); err != nil {
			return built{}, err
		}
	}
	// Looking up every blob would take longer than all the rest, and would download those that a partial clone lacks.
	tree, err := g.run(ctx, "write-tree", "--missing-ok")
	return built{tree, borrowed}, err
}
