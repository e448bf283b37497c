package changes

import (
	"context"
	"slices"
)

// GuardMainCheckout makes Look report the files of another working tree that change while this one's creator works.
// Call it before anything else. It does nothing if both are the same working tree.
func (r *Repo) GuardMainCheckout(main *Repo) {
	if main.top != r.top {
		r.mainCheckout = main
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
		added := slices.Clone(mainRecord.Edits[earlier:])
		stray = pathsOf(slices.DeleteFunc(added, func(e edit) bool { return e.Dormant }))
		return nil
	})
	return stray, err
}
