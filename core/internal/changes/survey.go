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
)

// survey is how a working tree differs from a draft.
type survey struct {
	// listing is a hash of the draft's entries and of the untracked files' names.
	listing [sha256.Size]byte
	// dirty files are new or edited; nested folders are repositories of their own.
	dirty, nested []string
	// amendments take out of the draft what is gone from the disk, or hides something on it.
	amendments []string
}

// survey costs one git process, unless the draft needs amending: each amendment may uncover more.
func (d *draft) survey(ctx context.Context, exclude []string) (survey, error) {
	var nested []string
	for range 10 {
		found, err := d.look(ctx, exclude)
		if err != nil {
			return survey{}, err
		}
		if nested = append(nested, found.nested...); len(found.amendments) == 0 {
			slices.Sort(nested)
			found.nested = slices.Compact(nested)
			return found, nil
		}
		if err := d.amend(ctx, found.amendments); err != nil {
			return survey{}, err
		}
	}
	return survey{}, fmt.Errorf("files in %s keep disappearing; stop what is removing them and try again", d.top)
}

func (d *draft) look(ctx context.Context, exclude []string) (found survey, err error) {
	args := []string{"ls-files", "-z", "-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard"}
	for _, pattern := range exclude {
		args = append(args, "--exclude="+pattern)
	}
	for _, folder := range ownFolders {
		args = append(args, "--exclude=**/"+folder)
	}
	listing, err := d.git.command(args...).Output(ctx)
	if err != nil {
		return survey{}, err
	}
	found.listing = sha256.Sum256([]byte(listing))
	sparse := sync.OnceValue(func() bool {
		setting, _ := gitIn(d.top).run(ctx, "config", "--type=bool", "core.sparseCheckout")
		return setting == "true"
	})
	for _, record := range records(listing) {
		found.sort(d.top, parseEntry(record), sparse)
	}
	return found, nil
}

// sort files an entry by its tag: ? is untracked, H tracked, S skip-worktree, lower case assume-unchanged.
func (s *survey) sort(top string, e entry, sparse func() bool) {
	switch {
	case e.tag == "?" && strings.HasSuffix(e.path, "/"):
		s.nested = append(s.nested, strings.TrimSuffix(e.path, "/"))
	case e.tag == "?":
		s.dirty = append(s.dirty, e.path)
	case isOwn(e.path):
		s.amendments = append(s.amendments, e.removed())
	case e.tag == "H" && e.mode != gitlink: // listed a second time, as C, if it has changed
	case strings.EqualFold(e.tag, "S") && sparse() && !exists(filepath.Join(top, e.path)): // left out on purpose
	case e.mode == gitlink:
		s.sortSubmodule(top, e)
	case !isFile(top, e.path):
		s.amendments = append(s.amendments, e.removed())
	case e.tag == "C":
		s.dirty = append(s.dirty, e.path)
	default: // flagged, or in a merge conflict
		s.amendments = append(s.amendments, e.unflagged())
	}
}

// sortSubmodule leaves a submodule that is not checked out as a link. git would not look inside any other.
func (s *survey) sortSubmodule(top string, e entry) {
	dir := filepath.Join(top, e.path)
	if inside, err := os.ReadDir(dir); err == nil && len(inside) == 0 && e.tag != "M" {
		return
	}
	s.amendments = append(s.amendments, e.removed())
	if isRepository(dir) && isRealFolder(dir) {
		s.nested = append(s.nested, e.path)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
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

// fingerprint covers all that goes into a snapshot. It reads the dirty files, since their times are too coarse to trust.
func (s survey) fingerprint(top string, grafts []graft) string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q %q\n", top, grafts)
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
