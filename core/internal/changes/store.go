package changes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
)

// store is a private bare repository. It holds every object of a snapshot that the user's HEAD did not have at the
// time; the rest is borrowed, since git keeps whatever a commit or the reflog reaches.
type store string

func (s store) path(parts ...string) string {
	return filepath.Join(string(s), filepath.Join(parts...))
}

func openStore(stateDir, hashName string) (store, error) {
	dir, err := filepath.Abs(filepath.Join(stateDir, hashName))
	if err != nil {
		return "", err
	}
	s := store(dir)
	if _, err := os.Stat(s.path("HEAD")); err == nil {
		s.sweep()
		return s, nil
	}
	for _, folder := range []string{"objects/pack", "refs", "drafts"} {
		if err := os.MkdirAll(s.path(folder), 0o700); err != nil {
			return "", err
		}
	}
	config := "[core]\nbare = true\nrepositoryformatversion = 1\n[extensions]\nobjectformat = " + hashName + "\n"
	if err := statefile.Write(s.path("config"), []byte(config)); err != nil {
		return "", err
	}
	return s, statefile.Write(s.path("HEAD"), []byte("ref: refs/heads/none\n"))
}

// sweep removes the drafts of killed processes. They block nothing, so it waits until none can be in use.
func (s store) sweep() {
	drafts, _ := os.ReadDir(s.path("drafts"))
	for _, draft := range drafts {
		if info, err := draft.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(s.path("drafts", draft.Name()))
		}
	}
}

// keep copies into the store those objects of tree that git found elsewhere, and so did not write, but that may
// not stay there: staged files, a dropped stash, a nested repository.
func (s store) keep(ctx context.Context, g git, tree string) error {
	needed, err := objectsBeyondHead(ctx, g, tree)
	if err != nil {
		return err
	}
	packed, err := s.packed()
	if err != nil {
		return err
	}
	needed = slices.DeleteFunc(needed, func(id string) bool { return packed[id] || s.hasLoose(id) })
	if len(needed) == 0 {
		return nil
	}
	if err := g.feed(ctx, needed, "\n", "pack-objects", "--quiet", "--window=0", s.path("objects", "pack", "pack")); err != nil {
		return err
	}
	return statefile.Append(s.path("packed.ndjson"), needed)
}

func (s store) hasLoose(id string) bool {
	_, err := os.Stat(s.path("objects", id[:2], id[2:]))
	return !errors.Is(err, fs.ErrNotExist)
}

func (s store) packed() (map[string]bool, error) {
	packs, err := statefile.ReadLog[[]string](s.path("packed.ndjson"))
	ids := map[string]bool{}
	for _, id := range slices.Concat(packs...) {
		ids[id] = true
	}
	return ids, err
}

func objectsBeyondHead(ctx context.Context, g git, tree string) ([]string, error) {
	difference := func(from string) (string, error) {
		return g.run(ctx, "diff-tree", "-r", "-t", "--raw", "--no-renames", "--diff-filter=d", from, tree, "--")
	}
	out, err := difference("HEAD")
	if err != nil { // there is no commit yet
		var empty string
		if empty, err = g.run(ctx, "hash-object", "-t", "tree", os.DevNull); err == nil {
			out, err = difference(empty)
		}
	}
	if out == "" {
		return nil, err
	}
	ids := []string{tree}
	for line := range strings.Lines(out) { // :old-mode mode old-ID ID status path
		if fields := strings.Fields(line); fields[1] != gitlink {
			ids = append(ids, fields[3])
		}
	}
	return ids, err
}
