package changes

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
)

const (
	// smallFile is the size up to which a snapshot always keeps a copy of a file that HEAD does not have.
	smallFile = 64 << 10
	// largeFilesBudget is how many bytes of larger files it keeps. The rest are copied only once a diff needs them.
	largeFilesBudget = 8 << 20
)

// store is a private bare repository. It holds the objects of a snapshot that the user's HEAD did not have at the
// time. The others are borrowed, since git keeps whatever a commit or the reflog reaches.
type store string

func (s store) path(parts ...string) string {
	return filepath.Join(string(s), filepath.Join(parts...))
}

func (s store) objects() string { return s.path("objects") }

func openStore(stateDir, hashName string) (store, error) {
	dir, err := filepath.Abs(filepath.Join(stateDir, hashName))
	if err != nil {
		return "", err
	}
	s := store(dir)
	if exists(s.path("HEAD")) {
		s.removeOldDrafts()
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

// removeOldDrafts clears up after killed processes. Their drafts block nothing, so it waits until none can be in use.
func (s store) removeOldDrafts() {
	drafts, _ := os.ReadDir(s.path("drafts"))
	dayAgo := time.Now().Add(-24 * time.Hour)
	for _, draft := range drafts {
		path := s.path("drafts", draft.Name())
		// A new copy of the user's index has the modification time of the original, which may be old.
		isNewCopy := !draft.IsDir() && changedSince(path, dayAgo)
		if info, err := draft.Info(); err == nil && info.ModTime().Before(dayAgo) && !isNewCopy {
			_ = os.RemoveAll(path)
		}
	}
}

// overBudget picks the files of which a snapshot keeps only the hash. Without it, a data set that lies untracked in
// the repository would be copied, although no agent touches it.
func overBudget(top string, paths []string) map[string]bool {
	sizes := map[string]int64{}
	var large []string
	for _, path := range paths {
		if info, err := os.Lstat(filepath.Join(top, path)); err == nil && info.Size() > smallFile {
			sizes[path], large = info.Size(), append(large, path)
		}
	}
	slices.SortStableFunc(large, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
	over := map[string]bool{}
	var total int64
	for _, path := range large {
		total += sizes[path]
		over[path] = total > largeFilesBudget
	}
	return over
}

// keep makes sure that the store has the objects by which tree differs from the HEAD of a checkout, and lists them.
// git writes no object that it finds elsewhere, but a staged file or a dropped stash may not stay there.
// Files for which skip is true are left out.
func (r *Repo) keep(ctx context.Context, g git, of checkout, tree string, skip func(string) bool) ([]string, error) {
	beyondHead, err := g.listEdits(ctx, "HEAD", tree, "-t")
	if err != nil { // There may be no commit yet.
		beyondHead, err = g.listEdits(ctx, of.emptyTree(), tree, "-t")
	}
	if len(beyondHead) == 0 {
		return nil, err
	}
	ids := []string{tree}
	tooLarge := overBudget(of.top, pathsOf(beyondHead))
	for _, e := range beyondHead {
		if e.After.Mode == folderMode || e.After.isBlob() && !tooLarge[e.Path] && !skip(e.Path) {
			ids = append(ids, e.After.ID)
		}
	}
	return ids, r.copyObjects(ctx, g, ids, r.store.objects())
}
