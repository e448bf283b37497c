package workspace

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// This file reads git's own small files, because every command has to find its root, and running git would slow
// each of them down.

// checkout is one working tree of a git repository.
type checkout struct {
	// top is the folder that holds .git.
	top string
	// own is this working tree's git folder, and common the one that all working trees of the repository share.
	own, common string
}

// checkoutAround finds the working tree that dir is in.
func checkoutAround(dir string) (checkout, bool) {
	top, found := nearest(dir, "/", func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, ".git"))
		return err == nil
	})
	if !found {
		return checkout{}, false
	}
	own := cmp.Or(pathIn(filepath.Join(top, ".git")), filepath.Join(top, ".git"))
	common := cmp.Or(pathIn(filepath.Join(own, "commondir")), own)
	if resolved, err := filepath.EvalSymlinks(common); err == nil {
		common = resolved
	}
	return checkout{top, own, common}, true
}

// nearest returns the first folder that matches on the way up from dir to last.
func nearest(dir, last string, matches func(dir string) bool) (string, bool) {
	for !matches(dir) {
		if dir == last || dir == filepath.Dir(dir) {
			return "", false
		}
		dir = filepath.Dir(dir)
	}
	return dir, true
}

// pathIn returns the path that one of git's one-line files names, or nothing if there is no such file.
func pathIn(file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	path := strings.TrimPrefix(strings.TrimRight(string(content), "\r\n"), "gitdir: ")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// siblings lists the tops of the repository's working trees, the main one first.
func (c checkout) siblings() []string {
	tops := []string{filepath.Dir(c.common)}
	entries, _ := os.ReadDir(filepath.Join(c.common, "worktrees"))
	for _, entry := range entries {
		tops = append(tops, filepath.Dir(pathIn(filepath.Join(c.common, "worktrees", entry.Name(), "gitdir"))))
	}
	return tops
}

// installedInSibling finds the root for a caller in dir, if MAM is installed in another working tree of its repository.
func (c checkout) installedInSibling(dir string) (Root, bool) {
	for _, top := range c.siblings() {
		found, installed := nearest(Rebase(dir, c.top, top), top, holdsState)
		// A copy of a repository still lists the working trees of the original.
		if other, _ := checkoutAround(found); installed && other.common == c.common {
			root, err := At(found)
			return root, err == nil
		}
	}
	return Root{}, false
}

// CallersTree is the folder whose files the caller means: the control root, unless the caller is in another working
// tree of its repository, or in a repository below it. A hook there must not get another tree's approval.
func (r Root) CallersTree() string {
	dir, err := RealDir(".")
	callers, found := checkoutAround(dir)
	if err != nil || !found {
		return r.Dir
	}
	if own, _ := checkoutAround(r.Dir); own.common == callers.common {
		return Rebase(r.Dir, own.top, callers.top)
	}
	if strings.HasPrefix(callers.top, r.Dir+"/") {
		return callers.top
	}
	return r.Dir
}

// RelinkWorktrees connects the agents' worktrees with the repository that they lie in, after the root has been moved
// or copied. git links them by absolute paths, so those of a copy would commit to the original. `git worktree repair`
// is of no use in a copy, because it follows those paths and rewrites the original's files.
func (r Root) RelinkWorktrees(from Origin) error {
	own, inRepository := checkoutAround(r.Dir)
	entries, _ := os.ReadDir(r.State("worktrees"))
	var failed error
	for _, entry := range entries {
		link := r.State("worktrees", entry.Name(), ".git")
		before := pathIn(link)
		if before == "" {
			continue
		}
		record := filepath.Join(own.common, "worktrees", filepath.Base(before))
		recorded := pathIn(filepath.Join(record, "gitdir"))
		switch {
		case inRepository && recorded == link && before == record:
			// The links are relative, or were mended already.
		case inRepository && recorded != "" && (from.Moved || before != record):
			failed = errors.Join(failed,
				os.WriteFile(filepath.Join(record, "gitdir"), []byte(link+"\n"), 0o600),
				os.WriteFile(link, []byte("gitdir: "+record+"\n"), 0o600))
		case !from.Moved:
			// The repository was not copied along, so these files stay behind as a plain folder.
			failed = errors.Join(failed, os.Remove(link))
		}
	}
	return failed
}
