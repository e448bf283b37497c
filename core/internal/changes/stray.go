package changes

import (
	"context"
	"path/filepath"
	"slices"
)

// GuardMainCheckout makes Look report the files of another working tree that change while this one's creator works.
// Call it before anything else. It does nothing if both are the same working tree. backlog is the absolute path of a
// file that the user may edit meanwhile.
func (r *Repo) GuardMainCheckout(main *Repo, backlog string) {
	if main.top != r.top {
		r.mainCheckout, r.backlog = main, backlog
	}
}

// takeStrayEdits lists the files of the main checkout that have changed during the creator's turn.
// The edits go into the main checkout's own record, so that they are reviewed there.
func (r *Repo) takeStrayEdits(ctx context.Context, rec *record) (stray []string, err error) {
	main, start := r.mainCheckout, rec.MainCheckout
	if main == nil || start.Tree == "" {
		return nil, nil
	}
	rec.MainCheckout = mark{}
	now, err := main.see(ctx)
	if err != nil || now.Tree == start.Tree {
		return nil, err
	}
	err = main.updateRecord(ctx, func(mainRecord *record) error {
		// A run in the main checkout changes it by right, and its own reviewers see every edit there.
		if mainRecord.Watch != NoRun {
			return nil
		}
		if mainRecord.Last.Time.Before(start.Time) {
			mainRecord.Last = start
		}
		earlier := len(mainRecord.Edits)
		mainRecord.Watch, mainRecord.StartHead = CreatorIdle, start.Head
		if err := main.catchUpAfterRun(ctx, mainRecord, now); err != nil {
			return err
		}
		mainRecord.Watch = NoRun
		isBacklog := func(e edit) bool { return filepath.Join(main.top, e.Path) == r.backlog }
		added := slices.DeleteFunc(slices.Clone(mainRecord.Edits[earlier:]), isBacklog)
		mainRecord.Edits = append(mainRecord.Edits[:earlier], added...)
		stray = pathsOf(slices.DeleteFunc(added, func(e edit) bool { return e.Dormant }))
		return nil
	})
	return stray, err
}
