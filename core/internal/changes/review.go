package changes

import (
	"context"
	"slices"

	"multi-agent-mux/core/internal/base/parallel"
)

// BeginReview chooses the base for a review of the user's own work: the commit where HEAD left ref, as in BaseTree.
//
// The base lacks the unapproved edits, even committed ones. It has the local edits that the user hides from git, and
// the files that MAM installed (own, from the folder that was opened), so that none of those is sent to a reviewer.
// A review records nothing as its own, so Snapshot serves for its later looks.
func (r *Repo) BeginReview(ctx context.Context, ref string, own []string) (View, error) {
	now, err := r.see(ctx)
	if err != nil {
		return View{}, err
	}
	if err := r.refuseConflicts(now.snapshot); err != nil {
		return View{}, err
	}
	base, err := r.BaseTree(ctx, ref)
	if err != nil {
		return View{}, err
	}
	if base, err = r.withLocalFiles(ctx, base, now.snapshot, own); err != nil {
		return View{}, err
	}
	view := View{Tree: now.Tree, Head: now.Head}
	err = r.updateRecord(ctx, func(rec *record) error {
		if err := r.catchUpAfterRun(ctx, rec, now); err != nil {
			return err
		}
		view.Base, _, err = r.baseOf(ctx, rec, base)
		return err
	})
	return view, err
}

// withLocalFiles gives a base the snapshot's own files and hidden edits, which takes them out of the diff.
func (r *Repo) withLocalFiles(ctx context.Context, base string, now snapshot, own []string) (string, error) {
	own = slices.Clone(own)
	for i, path := range own {
		own[i] = r.prefix + path
	}
	paths := slices.Clone(own)
	for _, e := range now.flagged {
		paths = append(paths, e.path)
	}
	onDisk, err := r.versionsIn(ctx, now.id, paths)
	if err != nil {
		return "", err
	}
	// Only the hidden edit itself is applied, so that what a branch has committed to the same file stays in the diff.
	var reversed []edit
	for _, e := range now.flagged {
		if onDisk[e.path] != e.version {
			reversed = append(reversed, edit{Path: e.path, Before: onDisk[e.path], After: e.version, Dormant: true})
		}
	}
	undone, err := r.undo(ctx, reversed, base)
	if err != nil {
		return "", err
	}
	for _, path := range own {
		undone.versions[path] = onDisk[path]
	}
	return r.withVersions(ctx, base, undone.versions)
}

// WithoutUnapproved returns a tree less the unapproved edits that it holds. That makes it fit to be a review's base.
func (r *Repo) WithoutUnapproved(ctx context.Context, tree string) (base string, err error) {
	err = r.updateRecord(ctx, func(rec *record) error {
		base, _, err = r.baseOf(ctx, rec, tree)
		return err
	})
	return base, err
}

// OnBase returns what a reviewed tree would have been on a later base. A diff from that to the run's next tree shows
// the creator's new edits, without what a pull or the user's commits have brought in between.
func (r *Repo) OnBase(ctx context.Context, tree, oldBase, newBase string) (string, error) {
	reversed, err := r.editsBetween(ctx, newBase, oldBase)
	if err != nil {
		return "", err
	}
	for i := range reversed {
		reversed[i].Dormant = true
	}
	tree, _, err = r.without(ctx, reversed, tree)
	return tree, err
}

// Approve strikes from the record the edits that a tree holds.
// The base of the review that passed it must have come from BeginReview or WithoutUnapproved.
func (r *Repo) Approve(ctx context.Context, tree string) error {
	r.strikeFromSiblings(ctx, tree)
	return r.updateRecord(ctx, func(rec *record) error { return r.strike(ctx, rec, tree) })
}

// UnapprovedIn lists the files of a tree that hold recorded edits. It changes nothing in git's folder.
func (r *Repo) UnapprovedIn(ctx context.Context, tree string) ([]string, error) {
	rec, err := r.readRecord()
	if err == nil {
		err = r.listPending(ctx, &rec)
	}
	if err != nil {
		return nil, err
	}
	undone, err := r.undo(ctx, r.withSiblingsEdits(rec.editsFor(tree)), tree)
	return undone.files(), err
}

// OtherVersions lists the files of which HEAD and the index hold a version that a run made and did not get approved.
// A push, or a commit without `git add`, would ship those. Call it after the approval has been recorded.
func (r *Repo) OtherVersions(ctx context.Context, base, approved string) (inHead, inIndex []string, err error) {
	rec, err := r.readRecord()
	if err != nil {
		return nil, nil, err
	}
	asAtStart := rec.Last.Head == rec.StartHead && !changedSince(r.index, rec.Started)
	if asAtStart && (rec.StartedClean || len(rec.Edits) == 0) || r.holdsOnlyBaseVersions(ctx, rec, base) {
		return nil, nil, nil
	}
	head, err := r.BaseTree(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	if inHead, err = r.UnapprovedIn(ctx, head); err != nil {
		return nil, nil, err
	}
	index, err := r.IndexTree(ctx, "")
	if err != nil || index == head {
		return inHead, nil, err
	}
	// A version that the creator staged, and changed again in the same turn, is in no snapshot and so in no record.
	staged, err := r.Files(ctx, head, index)
	if err != nil {
		return nil, nil, err
	}
	for _, tree := range []string{base, approved} {
		differing, err := r.Files(ctx, tree, index)
		if err != nil {
			return nil, nil, err
		}
		staged = slices.DeleteFunc(staged, func(path string) bool {
			_, differs := slices.BinarySearch(differing, path)
			return !differs
		})
	}
	return inHead, staged, nil
}

// holdsOnlyBaseVersions is the quick answer for the usual run, in which nothing was staged or committed. It is true if
// the index is as HEAD, and HEAD has each edited file as the base has it, which is without the recorded edits.
func (r *Repo) holdsOnlyBaseVersions(ctx context.Context, rec record, base string) bool {
	g := gitIn(r.top).withObjects(r.store.objects(), r.objects)
	g.settings = draftSettings
	var differing []edit
	var checks parallel.Group
	checks.Go(func() (err error) {
		differing, err = g.listEdits(ctx, base, "HEAD")
		return err
	})
	_, staged := g.run(ctx, "diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--")
	if checks.Wait() != nil || staged != nil || len(rec.Pending) > 0 {
		return false
	}
	edited := pathsOf(r.withSiblingsEdits(rec.Edits))
	return !slices.ContainsFunc(differing, func(e edit) bool {
		_, found := slices.BinarySearch(edited, e.Path)
		return found || e.After.Mode == submoduleMode
	})
}
