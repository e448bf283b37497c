// Package changes takes snapshots of a working tree, compares them, and remembers which edits nobody has approved.
//
// A snapshot is a git tree, written through a throw-away copy of the user's index into a private object store.
// It depends only on what is on disk and what the index tracks, so any process gets the same one. Submodules and
// nested repositories appear in it as plain folders. The user's index, refs and objects are never changed.
//
// The record (record.go) lists the edits that runs have made. A run's base is the current tree with the recorded
// edits undone, so they stay in the reviewers' diff until an approval strikes them from the record.
package changes

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

// Repo is one working tree. Its methods may be called concurrently, also from several processes.
type Repo struct {
	checkout
	store   store
	exclude []string
	// mainCheckout is where the creator of this linked worktree must change nothing. It may be nil.
	mainCheckout *Repo
	// backlog is the one file there that may change.
	backlog string
	// known maps the fingerprint of a working tree to its snapshot.
	known sync.Map
	// nestedIn maps the top of a repository to the nested ones that its latest snapshot found.
	nestedIn sync.Map
	// lastTip is what git last said of HEAD.
	lastTip atomic.Pointer[tip]
}

// Open finds the working tree that holds dir. Snapshots cover all of it, less the untracked files that match exclude
// (patterns as in .gitignore, from its top or from dir), and last until stateDir is removed.
func Open(ctx context.Context, dir, stateDir string, exclude []string) (*Repo, error) {
	found, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	if err := found.refuseIgnored(ctx); err != nil {
		return nil, err
	}
	repo := &Repo{checkout: found, exclude: patternsFromTop(found.prefix, exclude)}
	if repo.store, err = openStore(stateDir, found.hashName); err != nil {
		return nil, fmt.Errorf("cannot prepare %s for snapshots: %w", stateDir, err)
	}
	return repo, nil
}

// Top is the folder from which the paths in snapshots count.
func (r *Repo) Top() string { return r.top }

// Tracks reports whether the index has a file, given by its path from the folder that was opened.
func (r *Repo) Tracks(ctx context.Context, path string) bool {
	listed, _ := gitIn(r.top).run(ctx, "ls-files", "--", ":(literal)"+r.prefix+path)
	return listed != ""
}

// storeGit is git in the private store, out of reach of every setting and .gitattributes file that could restyle a
// diff, hand it to another program, or pass text off as binary. It reads the user's objects and the records' too.
func (r *Repo) storeGit() git {
	borrowed := []string{r.objects, r.editObjects(), r.runObjects()}
	for _, sibling := range r.siblings() {
		borrowed = append(borrowed, sibling.editObjects())
	}
	borrowed = slices.DeleteFunc(borrowed, func(dir string) bool { return !exists(dir) })
	g := gitIn(string(r.store)).withObjects(r.store.objects(), borrowed...).withEnv("GIT_DIR=.",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_ATTR_NOSYSTEM=1")
	g.settings = []string{"core.attributesFile=" + os.DevNull, "core.quotePath=false", "core.protectNTFS=false"}
	return g
}
