package changes

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"multi-agent-mux/core/internal/base/parallel"
)

// The tags that `git ls-files -v` puts before its entries. It writes them in lower case under assume-unchanged.
const (
	untrackedTag    = "?"
	trackedTag      = "H"
	changedTag      = "C"
	conflictTag     = "M"
	skipWorktreeTag = "S"
)

// survey is how a working tree differs from a draft.
type survey struct {
	// listing is a hash of the draft's entries and of the untracked files' names.
	listing [sha256.Size]byte
	// dirty files are new or edited.
	dirty []string
	// amendments take out of the draft what is gone from the disk, or hides something on it.
	amendments []string
	// amended is set once any have been made.
	amended bool
	// nested folders are repositories of their own.
	nested    []entry
	conflicts []string
	flagged   []entry
}

// survey costs one git process, unless the draft needs amending: each amendment may uncover more.
func (d *draft) survey(ctx context.Context, exclude []string) (survey, error) {
	var found survey
	for range 10 {
		if err := d.listFiles(ctx, exclude, &found); err != nil {
			return survey{}, err
		}
		if len(found.amendments) == 0 {
			// A submodule that left the draft is listed again as untracked. The first entry is the one with its pin.
			slices.SortStableFunc(found.nested, func(a, b entry) int { return strings.Compare(a.path, b.path) })
			found.nested = slices.CompactFunc(found.nested, func(a, b entry) bool { return a.path == b.path })
			found.conflicts = slices.Compact(found.conflicts)
			return found, nil
		}
		if err := d.git.amendIndex(ctx, found.amendments); err != nil {
			return survey{}, err
		}
		found.amended = true
	}
	return survey{}, fmt.Errorf("files in %s keep disappearing; stop what is removing them and try again", d.top)
}

// listFiles is one pass of a survey.
func (d *draft) listFiles(ctx context.Context, exclude []string, found *survey) error {
	listing, err := d.listing(ctx, exclude)
	if err != nil {
		return err
	}
	found.listing, found.dirty, found.amendments = sha256.Sum256([]byte(listing)), nil, nil
	isSparse := sync.OnceValue(func() bool {
		setting, _ := gitIn(d.top).run(ctx, "config", "--type=bool", "core.sparseCheckout")
		return setting == "true"
	})
	for _, line := range splitAtNUL(listing) {
		found.classify(d.top, parseEntry(line), isSparse)
	}
	return nil
}

// largeIndex is the size of an index with some 10,000 files. From there on, a second git process pays for its start.
const largeIndex = 1 << 20

// listing is what `git ls-files` says of the untracked files, and then of the tracked ones.
func (d *draft) listing(ctx context.Context, exclude []string) (string, error) {
	list := func(options ...string) (string, error) {
		return d.git.command(append([]string{"ls-files", "-z", "-v"}, options...)...).Output(ctx)
	}
	untracked, tracked := append(excludeFlags(exclude), "--others"), []string{"--stage", "--cached", "--modified"}
	if index, err := os.Stat(d.index); err != nil || index.Size() < largeIndex {
		return list(append(untracked, tracked...)...)
	}
	var first, second string
	var group parallel.Group
	group.Go(func() (err error) {
		first, err = list(untracked...)
		return err
	})
	group.Go(func() (err error) {
		second, err = list(tracked...)
		return err
	})
	err := group.Wait()
	return first + second, err
}

func (s *survey) classify(top string, e entry, isSparse func() bool) {
	if strings.EqualFold(e.tag, conflictTag) {
		s.conflicts = append(s.conflicts, e.path)
	}
	switch {
	case e.tag == untrackedTag && strings.HasSuffix(e.path, "/"):
		s.nested = append(s.nested, entry{path: strings.TrimSuffix(e.path, "/")})
	case e.tag == untrackedTag:
		if !IsPlaceholder(filepath.Join(top, e.path)) {
			s.dirty = append(s.dirty, e.path)
		}
	case isOwn(e.path):
		s.amendments = append(s.amendments, e.removal())
	case e.tag == trackedTag && e.Mode != submoduleMode:
		// If the file has changed, it is listed a second time, with changedTag.
	case strings.EqualFold(e.tag, skipWorktreeTag) && isSparse() && !exists(filepath.Join(top, e.path)):
		// A sparse checkout leaves the file out on purpose, so it was not deleted.
	case e.Mode == submoduleMode:
		s.classifySubmodule(top, e)
	default:
		s.classifyFile(top, e)
	}
}

// classifyFile takes a tracked file that has changed, is flagged, or is in a merge conflict.
func (s *survey) classifyFile(top string, e entry) {
	if e.tag == strings.ToLower(trackedTag) || strings.EqualFold(e.tag, skipWorktreeTag) {
		s.flagged = append(s.flagged, e)
	}
	switch {
	case !isFile(top, e.path):
		s.amendments = append(s.amendments, e.removal())
	case e.tag == changedTag:
		s.dirty = append(s.dirty, e.path)
	default:
		s.amendments = append(s.amendments, e.addition())
	}
}

// classifySubmodule leaves a submodule that is not checked out as a link. git would not look inside any other.
func (s *survey) classifySubmodule(top string, e entry) {
	dir := filepath.Join(top, e.path)
	if inside, err := os.ReadDir(dir); err == nil && len(inside) == 0 && e.tag != conflictTag {
		return
	}
	s.amendments = append(s.amendments, e.removal())
	if isRepository(dir) && isRealFolder(dir) {
		s.nested = append(s.nested, e)
	}
}

// IsPlaceholder recognizes the empty read-only files that a sandbox lays over the paths that it protects.
// They come and go with each sandboxed command, so in a snapshot they would void reviews.
func IsPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode() == 0o444 && info.Size() == 0
}

func isRealFolder(dir string) bool {
	resolved, err := filepath.EvalSymlinks(dir)
	return err == nil && resolved == dir
}

// isFile reports whether git can store what is at path: a file or a link, with no link on the way to it.
func isFile(top, path string) bool {
	full := filepath.Join(top, path)
	info, err := os.Lstat(full)
	return err == nil && info.Mode().Type()&^fs.ModeSymlink == 0 && isRealFolder(filepath.Dir(full))
}

// fingerprint covers all that goes into a snapshot. It reads the dirty files, whose times are too coarse to trust.
func (s survey) fingerprint(top string, nested []nestedTree) string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q %q\n", top, nested)
	_, _ = fmt.Fprintln(sum, s.listing)
	for _, path := range s.dirty {
		_, _ = fmt.Fprintln(sum, digestFile(sum, filepath.Join(top, path)))
	}
	return string(sum.Sum(nil))
}

// digestFile writes a file's content to sum, and returns what else there is to know of it.
func digestFile(sum io.Writer, path string) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return fmt.Sprint(os.Readlink(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	size, err := io.Copy(sum, file)
	return fmt.Sprint(info.Mode(), size, err)
}
