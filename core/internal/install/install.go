// Package install puts one release of MAM into a repository, replaces it with another, and takes it out again.
// In a repository it touches only the places that places.go names. user.go does the same for the user's home.
package install

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/lock"
)

// Release is one version of MAM.
type Release struct {
	Version string
	// Commit is empty for a build from outside git.
	Commit string
	// Skills holds lib.sh and the skill folders.
	Skills     fs.FS
	Executable string
	Source     Source
}

// Result says what an install or a removal did.
type Result struct {
	// Previous is the version that was there, if any.
	Previous string `json:"previous"`
	Changed  bool   `json:"changed"`
	// Saved is the folder with copies of the skill files that the user had edited.
	Saved string `json:"saved,omitempty"`
	// Kept lists the folders of state and reports that a removal left.
	Kept []string `json:"kept,omitempty"`
	// Yours lists what a purge left among the state and the reports, because it is the user's.
	Yours    []string `json:"yours,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Install makes root hold exactly release. Once nothing stands in the way, and before it changes the code that
// agents may be using, it calls stopAgents, which may refuse.
func Install(ctx context.Context, root string, release Release, stopAgents func() error) (Result, error) {
	var result Result
	err := exclusively(ctx, root, func(t tree) error {
		installed, err := ReadManifest(root)
		if err != nil {
			return err
		}
		p, err := t.planInstall(release, installed)
		result = Result{Previous: installed.Release, Changed: len(p.changes) > 0, Warnings: p.warnings}
		if err != nil || !result.Changed {
			return err
		}
		changesCode := slices.ContainsFunc(p.changes, func(c change) bool { return c.name != manifestFile })
		// Without a binary here, the agents may be running on a user install.
		if changesCode && (t.exists(Binary) || t.exists(registryFile)) {
			if err := stopAgents(); err != nil {
				return err
			}
		}
		if result.Saved, err = t.save(p.edited); err != nil {
			return err
		}
		return t.swap(ctx, p.changes)
	})
	return result, err
}

// Recover undoes an install that was killed, or waits for one that is under way.
func Recover(ctx context.Context, root string) error {
	return exclusively(ctx, root, func(tree) error { return nil })
}

// exclusively runs work on an installation that is whole and that nobody else is changing.
func exclusively(ctx context.Context, root string, work func(tree) error) error {
	t, err := openTree(root)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := t.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	held, err := lock.Acquire(ctx, t.abs(lockFile), lock.Exclusive, time.Minute)
	if err != nil {
		return err
	}
	defer held.Release()
	if err := t.settle(); err != nil {
		return err
	}
	return work(t)
}

// save copies edited files into a new folder and returns it.
func (t tree) save(edited []change) (string, error) {
	if len(edited) == 0 {
		return "", nil
	}
	folder := path.Join(savedDir, time.Now().UTC().Format("20060102-150405.000"))
	for _, c := range edited {
		if err := t.create(path.Join(folder, strings.TrimPrefix(c.name, skillsDir)), c.old); err != nil {
			return "", err
		}
	}
	return t.abs(folder), nil
}
