// Package changes takes snapshots of a working tree and compares them.
//
// A snapshot is a git tree, written through a throw-away copy of the user's index into a private object store.
// It depends only on what is on disk and which files are tracked, so any process gets the same one. Submodules and
// nested repositories appear in it as plain folders. Nothing in the user's repository is changed.
package changes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Repo is one working tree. Its methods may be called concurrently, also from several processes.
type Repo struct {
	checkout
	store   store
	exclude []string
	// known maps the fingerprint of a working tree to its snapshot.
	known sync.Map
}

// ownFolders hold MAM's state and reports. They are no part of a change, wherever in the tree the control root is.
var ownFolders = []string{".mam/", ".agents/reports/"}

// Open finds the working tree that holds dir. Snapshots cover all of it, less the untracked files that match exclude
// (patterns as in .gitignore, from its top or from dir), and last until stateDir is removed.
func Open(ctx context.Context, dir, stateDir string, exclude []string) (*Repo, error) {
	found, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	repo := &Repo{checkout: found, exclude: slices.Clone(exclude)}
	for i, pattern := range exclude {
		if rest, relative := strings.CutPrefix(pattern, "./"); relative {
			pattern, repo.exclude[i] = "/"+rest, "/"+found.prefix+rest
		}
		if found.prefix != "" && anchored(pattern) {
			repo.exclude = append(repo.exclude, found.prefix+strings.TrimPrefix(pattern, "/"))
		}
	}
	if err := found.refuseIgnored(ctx); err != nil {
		return nil, err
	}
	if repo.store, err = openStore(stateDir, found.hashName); err != nil {
		return nil, fmt.Errorf("cannot prepare %s for snapshots: %w", stateDir, err)
	}
	return repo, nil
}

// refuseIgnored catches a project that merely lies below a repository, such as one of dotfiles, which ignores it.
func (c checkout) refuseIgnored(ctx context.Context) error {
	if c.prefix == "" {
		return nil
	}
	_, ignored, err := gitIn(c.top).ask(ctx, "check-ignore", "--quiet", "./"+strings.TrimSuffix(c.prefix, "/"))
	if ignored {
		return fmt.Errorf("%s is ignored by the git repository in %s, so no change in it would be seen; run `git init` there",
			filepath.Join(c.top, c.prefix), c.top)
	}
	return err
}

// Head is the commit that is checked out, or nothing before the first commit.
func (r *Repo) Head(ctx context.Context) (string, error) {
	return gitIn(r.top).resolve(ctx, "HEAD")
}

// isOwn reports whether path lies in one of ownFolders.
func isOwn(path string) bool {
	return slices.ContainsFunc(ownFolders, func(folder string) bool {
		at := strings.Index(path, folder)
		return at == 0 || at > 0 && strings.Contains(path, "/"+folder)
	})
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// anchored reports whether a .gitignore pattern is a path from the top, and not a name at any depth.
func anchored(pattern string) bool {
	return strings.Contains(strings.TrimSuffix(pattern, "/"), "/") && !strings.HasPrefix(pattern, "**/")
}

// patternsBelow rewrites patterns for the nested repository in folder.
func patternsBelow(folder string, patterns []string) []string {
	var below []string
	for _, pattern := range patterns {
		if !anchored(pattern) {
			below = append(below, pattern)
		} else if rest, inside := strings.CutPrefix(strings.TrimPrefix(pattern, "/"), folder+"/"); inside {
			below = append(below, "/"+cmp.Or(rest, "*"))
		}
	}
	return below
}
