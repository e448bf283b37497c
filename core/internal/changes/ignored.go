package changes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
)

// ignoredPaths lists the files and the whole folders that git ignores or a pattern excludes, less MAM's own.
func ignoredPaths(ctx context.Context, top string, exclude []string) (paths []string, err error) {
	args := []string{"ls-files", "-z", "--others", "--ignored", "--directory"}
	out, err := gitIn(top).command(append(args, excludeFlags(exclude)...)...).Output(ctx)
	if err != nil {
		return nil, err
	}
	listed := splitAtNUL(out)
	for i, path := range listed {
		// git also lists a folder that is not ignored itself if all its files are, and then lists those files.
		onlyHolds := strings.HasSuffix(path, "/") && i+1 < len(listed) && strings.HasPrefix(listed[i+1], path)
		if !isOwn(path) && !onlyHolds {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// keepingIgnored has write take a run's edits out of the tree. What only the run's own lines in a .gitignore covered,
// such as a build folder, is then named in git's exclude file. No snapshot holds it, so it cannot be parked, and as
// an untracked file it would stop a queue.
func (r *Repo) keepingIgnored(ctx context.Context, edits []edit, write func() error) error {
	if !slices.ContainsFunc(edits, func(e edit) bool { return filepath.Base(e.Path) == ".gitignore" }) {
		return write()
	}
	before, err := ignoredPaths(ctx, r.top, nil)
	if err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	after, err := ignoredPaths(ctx, r.top, nil)
	var patterns string
	for _, path := range before {
		// A file that was there before the run is the user's, and the run's lines had only hidden it.
		isUsers := slices.ContainsFunc(edits, func(e edit) bool {
			return e.Before.exists() && isAtOrBelow(e.Path, path)
		})
		isIgnored := slices.ContainsFunc(after, func(ignored string) bool { return isAtOrBelow(path, ignored) })
		if !isUsers && !isIgnored && !strings.Contains(path, "\n") && exists(filepath.Join(r.top, path)) {
			patterns += strings.TrimPrefix(PatternFor(path), ".") + "\n"
		}
	}
	if err != nil || patterns == "" {
		return err
	}
	file := filepath.Join(r.commonDir, "info", "exclude")
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
	}
	if err != nil {
		return statefile.WriteError(file, err)
	}
	content = append(content, "\n# A run that MAM has parked ignored these.\n"+patterns...)
	if err := os.WriteFile(file, content, 0o644); err != nil {
		return statefile.WriteError(file, err)
	}
	return nil
}

// isAtOrBelow takes a place that ends in a slash for a folder.
func isAtOrBelow(path, place string) bool {
	return path == place || strings.HasSuffix(place, "/") && strings.HasPrefix(path, place)
}
