package changes

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"multi-agent-mux/core/internal/base/text"
)

// Unseen describes, for reviewers, what the runs since the last approval have changed that no diff of tree shows.
// It is empty if there is nothing.
func (r *Repo) Unseen(ctx context.Context, tree string) (string, error) {
	// Most reviews follow no run, and they need not pay for a walk of the working tree.
	if rec, err := r.readRecord(); err != nil || rec.Since.IsZero() {
		return "", err
	}
	ignored, err := r.IgnoredPaths(ctx)
	if err != nil {
		return "", err
	}
	return r.UnseenAmong(ctx, tree, ignored)
}

// IgnoredPaths walks the working tree for UnseenAmong. It needs no snapshot, so it can run while one is taken.
func (r *Repo) IgnoredPaths(ctx context.Context) ([]string, error) {
	return ignoredPaths(ctx, r.top, r.exclude)
}

// UnseenAmong is Unseen for a caller that has the IgnoredPaths.
func (r *Repo) UnseenAmong(ctx context.Context, tree string, ignored []string) (string, error) {
	rec, err := r.readRecord()
	if err != nil || rec.Since.IsZero() {
		return "", err
	}
	ignored, err = r.ignoredChanges(ctx, r.top, r.exclude, ignored, rec.Since)
	if err != nil {
		return "", err
	}
	var added []string
	var commits [2][]string
	for _, commit := range rec.Commits {
		line := commit.ID[:12] + " " + commit.Subject
		if added = append(added, commit.Added...); commit.ByAgent {
			commits[0] = append(commits[0], line)
		} else {
			commits[1] = append(commits[1], line)
		}
	}
	inTree, err := r.versionsIn(ctx, tree, added)
	slices.Sort(added)
	passing := slices.DeleteFunc(slices.Compact(added), func(path string) bool { return inTree[path].exists() })
	return listing("These paths were written during the run, but git ignores them or the run excludes them. "+
		"They are not in the diff, and a clone will not have them:", ignored) +
		listing("These files of git's own changed during the run:", r.changedSettings(rec.Since)) +
		listing("The creator made these commits:", commits[0]) +
		listing("Somebody else made these commits while the creator worked. They may hold the creator's edits, "+
			"so their changes are in the diff:", commits[1]) +
		listing("These files are in one of those commits but no longer in the tree. "+
			"They are not in the diff, and a push would publish them:", passing), err
}

// HiddenText describes, for reviewers, the changed files whose text a saved diff does not show.
func HiddenText(diff string) (string, error) {
	binary, inLFS, err := filesWithoutText(diff)
	return listing("The diff hides the text of these files, because git takes them for binary. One NUL byte is "+
		"enough for that, so if one is a source file, open it and read it:", binary) +
		listing("The diff shows only a hash for these files, because Git LFS stores them:", inLFS), err
}

// listing is a heading with the first few items under it, or nothing if there are none.
func listing(heading string, items []string) string {
	const most = 30
	if len(items) == 0 {
		return ""
	}
	lines := []string{heading}
	for _, item := range items[:min(len(items), most)] {
		lines = append(lines, "  "+text.Line(text.Escaped(item), 200))
	}
	if len(items) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(items)-most))
	}
	return strings.Join(lines, "\n") + "\n"
}

// filesWithoutText reads a patch, and lists the files whose new content it leaves out.
func filesWithoutText(patch string) (binary, inLFS []string, err error) {
	file, err := os.Open(patch)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 64<<10)
	var current string
	for continued, deleted := false, false; ; {
		line, isPrefix, err := reader.ReadLine()
		switch {
		case errors.Is(err, io.EOF):
			return binary, inLFS, nil
		case err != nil:
			return nil, nil, err
		case continued: // This is the rest of a very long line.
		case bytes.HasPrefix(line, []byte("diff --git ")), bytes.HasPrefix(line, []byte("deleted file mode ")):
			deleted = bytes.HasPrefix(line, []byte("deleted"))
		case bytes.HasPrefix(line, []byte("+++ ")):
			current = string(line)
		case bytes.HasPrefix(line, []byte("+oid sha256:")):
			inLFS = append(inLFS, newPathIn(current))
		case bytes.HasPrefix(line, []byte("Binary files ")) && !deleted:
			binary = append(binary, newPathIn(strings.TrimSuffix(string(line), " differ")))
		}
		continued = isPrefix
	}
}

// newPathIn returns the path that ends a header line of a patch. One with odd characters stays in git's quotes.
func newPathIn(header string) string {
	if _, path, quoted := strings.Cut(header, ` "b/`); quoted {
		return `"` + path
	}
	_, path, _ := strings.Cut(header, " b/")
	return strings.TrimSuffix(path, "\t")
}

// changeTime is the time of a file's last change of status, which unlike its other times cannot be set.
func changeTime(path string) (changed time.Time, found bool) {
	var status unix.Stat_t
	err := unix.Lstat(path, &status)
	return time.Unix(status.Ctim.Unix()), err == nil
}

func changedSince(path string, since time.Time) bool {
	changed, found := changeTime(path)
	return found && !changed.Before(since)
}

// ignoredChanges lists those of a repository's ignored paths that have changed since a time, and those of the
// repositories nested in it. A folder stands for its files, unless they are few.
func (r *Repo) ignoredChanges(
	ctx context.Context, top string, exclude, ignored []string, since time.Time,
) (changed []string, err error) {
	for _, path := range ignored {
		changed = append(changed, changedBelow(ctx, top, path, since)...)
	}
	nested, _ := r.nestedIn.Load(top)
	folders, _ := nested.([]entry)
	for _, folder := range folders {
		inner, patterns := filepath.Join(top, folder.path), patternsBelow(folder.path, exclude)
		below, err := ignoredPaths(ctx, inner, patterns)
		if err == nil {
			below, err = r.ignoredChanges(ctx, inner, patterns, below, since)
		}
		if err != nil {
			return nil, err
		}
		for _, path := range below {
			changed = append(changed, folder.path+"/"+path)
		}
	}
	return changed, nil
}

// changedBelow lists the files at or below path that have changed since a time, or path alone if they are many.
func changedBelow(ctx context.Context, top, path string, since time.Time) (changed []string) {
	const most = 3
	_ = filepath.WalkDir(filepath.Join(top, path), func(file string, found fs.DirEntry, err error) error {
		relative := strings.TrimPrefix(file, top+"/")
		switch {
		case err != nil:
		case found.IsDir() && (isOwn(relative+"/") || found.Name() == ".git"):
			return fs.SkipDir
		case !found.IsDir() && changedSince(file, since) && !IsPlaceholder(file) && !isOwnOutput(file):
			changed = append(changed, relative)
		}
		if len(changed) > most {
			changed = []string{path}
			return fs.SkipAll
		}
		return ctx.Err()
	})
	return changed
}

// changedSettings lists those of git's own files that have changed since a time and that steer what it shows or runs.
func (r *Repo) changedSettings(since time.Time) []string {
	files := []string{filepath.Join(r.gitDir, "config.worktree"), filepath.Join(r.gitDir, "info", "sparse-checkout")}
	for _, name := range []string{"config", "info/exclude", "info/attributes"} {
		files = append(files, filepath.Join(r.commonDir, name))
	}
	hooks, _ := os.ReadDir(r.hooks)
	for _, hook := range hooks {
		files = append(files, filepath.Join(r.hooks, hook.Name()))
	}
	var changed []string
	// The folder of hooks is listed too, since only it shows that one was removed.
	for _, file := range append(files, r.hooks) {
		if changedSince(file, since) && !IsPlaceholder(file) && file != os.DevNull {
			changed = append(changed, strings.TrimPrefix(file, r.top+"/"))
		}
	}
	return changed
}
