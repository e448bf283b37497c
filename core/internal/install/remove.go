package install

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
)

// Remove takes out what the manifest lists, and with purgeState also the state and the reports.
func Remove(ctx context.Context, root string, purgeState bool) (Result, error) {
	var result Result
	err := exclusively(ctx, root, func(t tree) error {
		installed, err := ReadManifest(root)
		if err != nil {
			return err
		}
		if worktrees, _ := fs.ReadDir(t.FS(), worktreesDir); purgeState && len(worktrees) > 0 {
			return fault.Refused.Errorf("%s may hold work that exists nowhere else; run `git worktree remove` on it first",
				t.abs(path.Join(worktreesDir, worktrees[0].Name())))
		}
		p, err := t.planRemoval(installed)
		if err != nil {
			return err
		}
		result = Result{Previous: installed.Release, Changed: len(p.changes) > 0}
		if !purgeState {
			if result.Saved, err = t.save(p.edited); err != nil {
				return err
			}
		}
		if result.Changed {
			if err := t.swap(ctx, p.changes); err != nil {
				return err
			}
		}
		result.Kept, err = t.clearState(purgeState)
		t.removeIfEmpty(installed.Folders...)
		return err
	})
	return result, err
}

func (t tree) planRemoval(installed Manifest) (plan, error) {
	p, err := t.planSkills(t.reachable(installed.Files), nil)
	if err != nil {
		return p, err
	}
	if err := t.planFile(&p, manifestFile, nil); err != nil {
		return p, err
	}
	return p, t.planFile(&p, Binary, nil)
}

// clearState returns the folders that it kept.
func (t tree) clearState(purge bool) (kept []string, err error) {
	t.removeIfEmpty(path.Dir(Binary))
	for _, folder := range []string{reportsDir, stateDir} {
		if purge || folder == stateDir && !t.holdsState() {
			if err := t.RemoveAll(folder); err != nil {
				return nil, err
			}
		} else if t.exists(folder) {
			kept = append(kept, t.abs(folder))
		}
	}
	return kept, nil
}

// holdsState reports whether stateDir has more in it than any command leaves there in passing.
func (t tree) holdsState() bool {
	found := false
	_ = fs.WalkDir(t.FS(), stateDir, func(name string, e fs.DirEntry, err error) error {
		if found = err != nil || !e.IsDir() && name != stateIgnore && !strings.HasSuffix(name, ".lock"); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// Tidy removes the state folder that a refused or failed first install leaves behind.
func Tidy(root string) {
	if t, err := openTree(root); err == nil {
		defer t.Close()
		if !t.holdsState() {
			_ = t.RemoveAll(stateDir)
		}
	}
}
