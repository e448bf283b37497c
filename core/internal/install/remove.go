package install

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"multi-agent-mux/core/internal/base/fault"
)

// Remove takes out what the manifest lists, and with purgeState also the state and the reports. It saves
// the skill files that the user has edited, and leaves every file that MAM did not write.
func Remove(ctx context.Context, root string, purgeState bool) (Result, error) {
	return remove(ctx, root, purgeState, true)
}

// RemoveState is Remove for a repository that ran on a user install. Skills that came with a clone stay.
func RemoveState(ctx context.Context, root string, purgeState bool) (Result, error) {
	return remove(ctx, root, purgeState, false)
}

func remove(ctx context.Context, root string, purgeState, uninstall bool) (Result, error) {
	var result Result
	err := exclusively(ctx, root, func(t tree) (err error) {
		var installed Manifest
		var p plan
		if uninstall {
			if installed, err = ReadManifest(root); err != nil {
				return err
			}
			if p, err = t.planRemoval(installed); err != nil {
				return err
			}
		}
		if worktrees, _ := fs.ReadDir(t.FS(), worktreesDir); purgeState && len(worktrees) > 0 {
			return fault.Refused.Errorf("%s may hold work that exists nowhere else; "+
				"run `git worktree remove` on it first", t.abs(path.Join(worktreesDir, worktrees[0].Name())))
		}
		result = Result{Previous: installed.Release, Changed: len(p.changes) > 0}
		if result.Saved, err = t.save(p.edited); err != nil {
			return err
		}
		if result.Changed {
			if err := t.swap(ctx, p.changes); err != nil {
				return err
			}
		}
		t.removeIfEmpty(path.Dir(Binary))
		if purgeState {
			if !installed.Installed() && t.exists(reportsDir) {
				installed.Folders = []string{path.Dir(reportsDir)} // No install made it, so the first report did.
			}
			reports, reportsErr := t.purgeReports()
			state, stateErr := t.purgeState()
			result.Yours, err = append(reports, state...), errors.Join(reportsErr, stateErr)
		} else {
			result.Kept, err = t.clearPassingState()
		}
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
