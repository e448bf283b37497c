package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Scratch is a temporary checkout of one commit.
type Scratch struct {
	// Dir is the folder in it that stands for the one at which its Repo was opened.
	Dir string
	// worktrees has the checkout itself first, and then those of its submodules.
	worktrees []scratchWorktree
	repo      *Repo
	pristine  string
}

// scratchWorktree is a linked worktree in dir of the repository whose own working tree is in from.
type scratchWorktree struct{ from, dir string }

// CheckOut makes a Scratch in dir, in place of whatever a killed process has left there. It runs none of git's hooks.
// The caller must call Remove, even after an error.
func (r *Repo) CheckOut(ctx context.Context, commit, dir string) (*Scratch, error) {
	s := &Scratch{Dir: filepath.Join(dir, r.prefix)}
	err := errors.Join(RemoveAll(dir), s.add(ctx, r.top, commit, dir))
	var found checkout
	if err == nil {
		found, err = locate(ctx, dir)
	}
	if err == nil {
		// What a build or a test leaves behind is no part of the commit, so only tracked files are watched.
		s.repo = &Repo{checkout: found, store: r.store, exclude: []string{"*"}}
		s.pristine, err = s.repo.Snapshot(ctx)
	}
	if err != nil {
		return s, fmt.Errorf("cannot check out %.12s in %s: %w", commit, dir, err)
	}
	if _, err := os.Stat(s.Dir); err != nil {
		s.Dir = dir
	}
	return s, nil
}

// add takes submodules from the user's own checkouts of them, so that no address that the commit names is contacted.
func (s *Scratch) add(ctx context.Context, from, commit, dir string) error {
	s.worktrees = append(s.worktrees, scratchWorktree{from, dir})
	g := gitIn(from)
	g.settings = []string{"core.hooksPath=" + os.DevNull, "core.sparseCheckout=false", "submodule.recurse=false"}
	_, err := g.run(ctx, "worktree", "add", "--quiet", "--force", "--force", "--detach", dir, commit)
	if err != nil || !exists(filepath.Join(dir, ".gitmodules")) {
		return err
	}
	listing, err := gitIn(dir).command("ls-files", "-z", "-v", "--stage").Output(ctx)
	for _, line := range splitAtNUL(listing) {
		e := parseEntry(line)
		inner := filepath.Join(from, e.path)
		if err != nil || e.Mode != submoduleMode || !isRepository(inner) {
			continue
		}
		if pinned, _ := gitIn(inner).resolve(ctx, e.ID+"^{commit}"); pinned != "" {
			err = s.add(ctx, inner, pinned, filepath.Join(dir, e.path))
		}
	}
	return err
}

// Altered lists the tracked files that are no longer as they were checked out.
func (s *Scratch) Altered(ctx context.Context) ([]string, error) {
	now, err := s.repo.Snapshot(ctx)
	if err != nil || now == s.pristine {
		return nil, err
	}
	return s.repo.Files(ctx, s.pristine, now)
}

// Remove deletes the checkout with all that is in it, and has git forget it.
func (s *Scratch) Remove(ctx context.Context) error {
	err := RemoveAll(s.worktrees[0].dir)
	for _, worktree := range s.worktrees {
		// This fails only for a worktree that was never added.
		_, _ = gitIn(worktree.from).run(ctx, "worktree", "remove", "--force", "--force", worktree.dir)
	}
	return err
}

// RemoveAll also deletes the read-only folders that some tools leave, such as Go's module cache.
func RemoveAll(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
