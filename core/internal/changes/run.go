package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/base/text"
)

// View is a working tree as a run sees it. The reviewers' diff leads from Base to Tree.
type View struct {
	Base, Tree, Head string
	// Unapproved lists the files in which the base, when it was chosen, left out edits of earlier runs.
	Unapproved []string
	// Waived lists the files whose unapproved edits a fresh start has made part of the base.
	Waived []string
	// Stray lists the files of the main checkout that changed while the creator of this worktree worked.
	Stray []string
}

// BeginRun chooses the base of a new run, and records changes from now on as the run's, until EndRun.
// With fresh, the unapproved edits that the tree holds are struck from the record instead of being reviewed.
// It refuses a tree in the middle of a merge, and one whose unapproved edits cannot be told from the user's commits.
func (r *Repo) BeginRun(ctx context.Context, fresh bool, watch Watch) (View, error) {
	now, err := r.see(ctx)
	if err != nil {
		return View{}, err
	}
	if err := r.refuseUnfinished(now.snapshot); err != nil {
		return View{}, err
	}
	if _, err := r.readRecord(); err != nil && fresh {
		_ = os.Remove(r.recordFile())
	}
	view := View{Tree: now.Tree, Head: now.Head}
	var refusal error
	err = r.updateRecord(ctx, func(rec *record) error {
		if err := r.catchUpAfterRun(ctx, rec, now); err != nil {
			return err
		}
		var undone undoneTree
		if view.Base, undone, err = r.baseOf(ctx, rec, now.Tree); err != nil {
			return err
		}
		if fresh {
			view.Base, view.Waived = now.Tree, undone.files()
			err = r.strike(ctx, rec, now.Tree)
		} else {
			view.Unapproved, refusal = undone.files(), r.refuseMixed(ctx, rec, undone, now.Head)
		}
		if err != nil || refusal != nil {
			return err
		}
		rec.Last, rec.Started, rec.StartHead = now.mark, now.Time, now.Head
		rec.StartedClean = now.isClean && view.Base == now.Tree
		return r.setWatch(ctx, rec, watch)
	})
	if err == nil {
		removeObjectsExcept(r.runObjects(), now.kept)
	}
	if err == nil && fresh {
		r.strikeFromSiblings(ctx, now.Tree)
	}
	return view, errors.Join(err, refusal)
}

// catchUpAfterRun takes in what has changed since an earlier run was last seen. If that run was killed while its
// creator worked, nobody knows when the creator stopped, so the user's commits since then are marked as unclear.
func (r *Repo) catchUpAfterRun(ctx context.Context, rec *record, now sight) error {
	if err := r.listPending(ctx, rec); err != nil {
		return err
	}
	earlier := len(rec.Edits)
	found, err := r.catchUp(ctx, rec, now)
	if err == nil {
		err = r.listPending(ctx, rec)
	}
	for i := earlier; i < len(rec.Edits); i++ {
		rec.Edits[i].Unclear = slices.Contains(found.unclear, rec.Edits[i].Path)
	}
	return err
}

// baseOf returns a tree without the recorded edits, and makes it last as a snapshot does.
func (r *Repo) baseOf(ctx context.Context, rec *record, tree string) (string, undoneTree, error) {
	if err := r.listPending(ctx, rec); err != nil {
		return "", undoneTree{}, err
	}
	edits := r.withSiblingsEdits(rec.editsFor(tree))
	base, undone, err := r.without(ctx, edits, tree)
	if err != nil && r.removeSpoilt(ctx) {
		base, undone, err = r.without(ctx, edits, tree)
	}
	if err != nil || base == tree {
		return base, undone, err
	}
	ids := []string{base}
	differences, err := r.storeGit().listEdits(ctx, tree, base, "-t")
	for _, e := range differences {
		if e.After.isBlob() || e.After.Mode == folderMode {
			ids = append(ids, e.After.ID)
		}
	}
	return base, undone, errors.Join(err, r.copyObjects(ctx, r.storeGit(), ids, r.store.objects()))
}

func (r *Repo) refuseUnfinished(now snapshot) error {
	if command := r.unfinishedOperation(); command != "" {
		return fault.Refused.Errorf("%s is in the middle of a %s; finish it with `git %[2]s --continue`, "+
			"or give it up with `git %[2]s --abort`", r.top, command)
	}
	return r.refuseConflicts(now)
}

func (r *Repo) refuseConflicts(now snapshot) error {
	if len(now.conflicts) == 0 {
		return nil
	}
	return fault.Refused.Errorf("%s has unresolved conflicts in %s; resolve them, and mark each with `git add`",
		r.top, NameFiles(now.conflicts))
}

// refuseMixed refuses a base that would show a commit of the user's as the creator's work.
// What the user has only changed on disk is reviewed along with the edit.
func (r *Repo) refuseMixed(ctx context.Context, rec *record, undone undoneTree, head string) error {
	files := undone.unclear
	if len(undone.mixed) > 0 && head != "" {
		inHead, err := r.undo(ctx, rec.Edits, head)
		if err != nil {
			return err
		}
		for _, path := range undone.mixed {
			if slices.Contains(inHead.mixed, path) {
				files = append(files, path)
			}
		}
	}
	if len(files) == 0 {
		return nil
	}
	slices.Sort(files)
	return fault.Refused.Errorf("your commits cannot be told from an agent's unapproved edits in %s. "+
		"Have both judged with `mam review`, go on with the earlier run with `mam loop --resume`, "+
		"or accept the edits unreviewed with `mam loop --fresh`", NameFiles(slices.Compact(files)))
}

// ResumeRun is BeginRun for a run that goes on, and that last saw the tree as in view.
// What was changed on disk while it was stopped becomes part of its change.
func (r *Repo) ResumeRun(ctx context.Context, view View, watch Watch) (View, error) {
	now, err := r.see(ctx)
	if err != nil {
		return View{}, err
	}
	err = r.updateRecord(ctx, func(rec *record) error {
		if rec.Watch != CreatorWorking { // Otherwise the merge may be the creator's own, and its job to finish.
			if err := r.refuseUnfinished(now.snapshot); err != nil {
				return err
			}
			rec.Watch = CreatorIdle
		}
		// A review may have looked at the tree meanwhile, so the record need not show that HEAD has moved.
		newBase := rec.Last.Head != view.Head || r.IsLost(ctx, view.Base)
		view, err = r.look(ctx, rec, now, view.Base, newBase, watch)
		return err
	})
	return view, err
}

// BeginTurn notes that the creator is about to work. Its next Look, or EndRun, says whether it still does.
func (r *Repo) BeginTurn(ctx context.Context) error {
	return r.updateRecord(ctx, func(rec *record) error { return r.setWatch(ctx, rec, CreatorWorking) })
}

// HeadMoved reports, without a git process, that HEAD seems to have moved since the last look.
// A Look before BeginTurn then keeps the user's commit from being taken for the creator's work.
func (r *Repo) HeadMoved() bool {
	rec, err := r.readRecord()
	return err != nil || r.reflogStamp() != rec.Last.Reflog || rec.Last.Reflog == 0 && rec.Last.Head != ""
}

// Look takes a snapshot during a run, and records how the run has changed the tree since the last look.
// The view has a new base if the tree has gained changes from outside the run. watch holds until the next look.
func (r *Repo) Look(ctx context.Context, base string, watch Watch) (view View, err error) {
	now, err := r.see(ctx)
	if err != nil {
		return View{}, err
	}
	err = r.updateRecord(ctx, func(rec *record) error {
		view, err = r.look(ctx, rec, now, base, false, watch)
		return err
	})
	return view, err
}

func (r *Repo) look(ctx context.Context, rec *record, now sight, base string, newBase bool, watch Watch) (View, error) {
	view := View{Base: base, Tree: now.Tree, Head: now.Head}
	changed := now.Tree != rec.Last.Tree
	found, err := r.catchUp(ctx, rec, now)
	if err == nil && (newBase || found.fromOutside && changed) {
		view.Base, _, err = r.baseOf(ctx, rec, now.Tree)
	}
	if err == nil {
		view.Stray, err = r.takeStrayEdits(ctx, rec)
	}
	if err != nil {
		return View{}, err
	}
	return view, r.setWatch(ctx, rec, watch)
}

func (r *Repo) setWatch(ctx context.Context, rec *record, watch Watch) (err error) {
	if rec.Watch = watch; rec.Since.IsZero() {
		rec.Since = rec.Last.Time
	}
	if watch != CreatorWorking {
		rec.MainCheckout = mark{}
	} else if r.mainCheckout != nil && rec.MainCheckout.Tree == "" {
		var main sight
		main, err = r.mainCheckout.see(ctx)
		rec.MainCheckout = main.mark
	}
	return err
}

// EndRun records the last edits of a run that was not approved.
// watch is NoRun unless the creator may still be changing files; the next run then takes in what it has changed.
func (r *Repo) EndRun(ctx context.Context, watch Watch) error {
	now, err := r.see(ctx)
	if err != nil {
		return err
	}
	return r.updateRecord(ctx, func(rec *record) error {
		if _, err := r.catchUp(ctx, rec, now); err != nil {
			return err
		}
		if _, err := r.takeStrayEdits(ctx, rec); err != nil {
			return err
		}
		rec.Watch = watch
		return r.listPending(ctx, rec)
	})
}

// EndApprovedRun strikes from the record the edits that the approved tree holds, and stops recording.
func (r *Repo) EndApprovedRun(ctx context.Context, tree string) error {
	r.strikeFromSiblings(ctx, tree)
	return r.updateRecord(ctx, func(rec *record) error {
		rec.Watch = NoRun
		return r.strike(ctx, rec, tree)
	})
}

// strike leaves in the record only what a tree does not hold: rejected versions, and edits on other branches.
func (r *Repo) strike(ctx context.Context, rec *record, tree string) (err error) {
	rec.Since, rec.Commits, rec.Accepted = time.Time{}, nil, tree
	if last := len(rec.Pending) - 1; last >= 0 && rec.Pending[last].To == tree {
		rec.Pending = rec.Pending[:last]
	}
	if len(rec.Edits)+len(rec.Pending) == 0 {
		return nil
	}
	var pending parallel.Group
	pending.Go(func() error { return r.listPending(ctx, rec) })
	files, unlisted := r.listTree(ctx, tree)
	if err := pending.Wait(); err != nil {
		return err
	}
	if unlisted != nil { // Listing the pending edits brings back a snapshot that was lost.
		if files, err = r.listTree(ctx, tree); err != nil {
			return err
		}
	}
	rec.Edits, err = r.absentFrom(ctx, rec.Edits, files.versionsAt(pathsOf(rec.Edits)))
	return err
}

// AdoptRun records the edits of a run that an earlier release left unapproved. It does nothing if there is a record.
// view is what that run saw last, with no Tree if it is not known, and watch says whose the later changes are.
func (r *Repo) AdoptRun(ctx context.Context, view View, watch Watch) error {
	if _, err := os.Stat(r.recordFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return r.updateRecord(ctx, func(rec *record) error {
		rec.Last, rec.StartHead, rec.Watch = mark{Tree: view.Base, Head: view.Head, Time: time.Now()}, view.Head, watch
		if view.Tree != "" {
			rec.Last.Tree, rec.Pending = view.Tree, []span{{view.Base, view.Tree}}
		}
		return nil
	})
}

// NameFiles lists the first of some paths on one line, for a message.
func NameFiles(paths []string) string {
	const most = 20
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		names = append(names, text.Line(text.Escaped(path), 200))
	}
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(paths)-most)
	}
	return strings.Join(names, ", ")
}
