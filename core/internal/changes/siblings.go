package changes

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// An edit that a run has committed can travel to the repository's other working trees, by a merge or a new worktree.
// So each of them looks for the others' recorded edits too, and an approval in one counts for all.

// siblings returns the repository's other working trees that have recorded edits. They serve only for their records.
func (r *Repo) siblings() (siblings []*Repo) {
	gitDirs := []string{r.commonDir}
	linked, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	for _, worktree := range linked {
		gitDirs = append(gitDirs, filepath.Join(r.commonDir, "worktrees", worktree.Name()))
	}
	for _, gitDir := range gitDirs {
		sibling := &Repo{checkout: r.checkout, store: r.store}
		if sibling.gitDir = gitDir; gitDir != r.gitDir && exists(sibling.editObjects()) {
			siblings = append(siblings, sibling)
		}
	}
	return siblings
}

// withSiblingsEdits puts the other working trees' edits before this one's. A damaged record stops only its own tree.
func (r *Repo) withSiblingsEdits(own []edit) (edits []edit) {
	for _, sibling := range r.siblings() {
		rec, err := sibling.readRecord()
		if err != nil {
			continue
		}
		for _, e := range rec.Edits {
			e.Dormant, e.Unclear = true, false
			edits = append(edits, e)
		}
	}
	return append(edits, own...)
}

// strikeFromSiblings strikes from the other records what an accepted tree holds. The caller must hold no record's lock.
// A failure only means that those edits are reviewed once more.
func (r *Repo) strikeFromSiblings(ctx context.Context, tree string) {
	for _, sibling := range r.siblings() {
		_ = sibling.updateRecord(ctx, func(rec *record) error {
			versions, err := r.versionsIn(ctx, tree, pathsOf(rec.Edits))
			if err != nil {
				return err
			}
			absent, err := r.absentFrom(ctx, rec.Edits, versions)
			// What this tree lacks may well be in the other one, so it does not become dormant there.
			for i, e := range absent {
				if at := slices.IndexFunc(rec.Edits, e.isPartOf); at >= 0 {
					absent[i].Dormant, absent[i].Unclear = rec.Edits[at].Dormant, rec.Edits[at].Unclear
				}
			}
			rec.Edits = absent
			return err
		})
	}
}

func (e edit) isPartOf(whole edit) bool { return e.Path == whole.Path && e.After == whole.After }
