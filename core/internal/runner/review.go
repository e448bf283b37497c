package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

// Review is what the start of a review needs besides its options.
type Review struct {
	// Revision is judged in a temporary checkout. Without one, the working tree is judged.
	Revision *changes.Revision
	// Untrusted marks a revision that may be a stranger's.
	Untrusted bool
	// Again has even an approved change reviewed.
	Again bool
	// TaskStated is set if the task asks for more than the diff shows, so that an approval of another does not count.
	TaskStated bool
	// Prepare runs while the trees are chosen. It is cut short, and its error dropped, if no reviewer is needed.
	Prepare func(ctx context.Context) error
	// Ready is called once it is certain that reviewers are needed, with the folder that they will read.
	Ready func(ctx context.Context, dir string) error
}

// reviewing is what only a review has. None of it is saved, since a review is never resumed.
type reviewing struct {
	checkout  *changes.Scratch
	untrusted bool
	// objections holds what each reviewer said against an earlier version of the change.
	objections map[string]string
}

// ErrNoChange is in the error for a revision that changes no file.
var ErrNoChange = errors.New("there are no changes to review")

// beginReview chooses the two trees. Unless they were approved before, it gets everything ready for the reviewers.
func (r *Runner) beginReview(ctx context.Context, record *loop.Record, start Start) (err error) {
	preparing, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var prepare parallel.Group
	prepare.Go(func() error { return start.Prepare(preparing) })
	if start.Revision == nil {
		err = r.tree.chooseBase(ctx, record, start)
	} else {
		err = r.tree.chooseRevision(ctx, record, *start.Revision)
	}
	if err == nil {
		err = r.recall(ctx, record, start)
	}
	if err == nil && start.Revision != nil {
		err = r.checkOut(ctx, record, start)
	}
	if err != nil {
		giveUp()
	}
	if err = cmp.Or(err, prepare.Wait()); err != nil {
		return err
	}
	return start.Ready(ctx, record.Options.Folder())
}

func (t *tree) chooseRevision(ctx context.Context, record *loop.Record, revision changes.Revision) (err error) {
	t.view, err = t.repo.ViewOf(ctx, revision)
	record.BaseTree, record.BaseCommit = t.view.Base, revision.Base
	if err != nil || t.view.Base != t.view.Tree {
		return err
	}
	if len(revision.Passing) > 0 {
		return fmt.Errorf("the commits in %s undo each other, so no diff shows what they hold; "+
			"drop them, or have `mam review COMMIT` judge each", revision.Name)
	}
	return fmt.Errorf("%w in %s, so no agent was asked", ErrNoChange, revision.Name)
}

// ReviewFolder is a folder of a review's own. It lies outside the repository and beside no agent's working folder,
// because a CLI loads instructions and settings from the folders below its own. It is no temporary folder either,
// since every sandbox may write to those.
func ReviewFolder(root workspace.Root, name string) string {
	return filepath.Join(root.UserState("reviews", ""), name)
}

// ReviewersFolder is the ReviewFolder in which the CLIs start that must stay out of the user's tree.
func ReviewersFolder(root workspace.Root) string { return ReviewFolder(root, "reviewers") }

func (r *Runner) checkOut(ctx context.Context, record *loop.Record, start Start) (err error) {
	dir := ReviewFolder(r.Root, "checkout")
	if r.checkout, err = r.tree.repo.CheckOut(ctx, start.Revision.Tip, dir); err != nil {
		return err
	}
	record.Options.Checkout, r.untrusted = r.checkout.Dir, start.Untrusted
	record.Remarks = append(record.Remarks, "This review judges "+start.Revision.Name+", in a temporary checkout.")
	if !start.Untrusted {
		return nil
	}
	changed, err := r.tree.repo.Files(ctx, r.tree.view.Base, r.tree.view.Tree)
	for _, file := range changed {
		// If the user has the revision checked out, the copy that they trusted has become the stranger's.
		own := filepath.Join(r.tree.repo.Top(), file)
		if err == nil && r.guidesReviewers(own, start.Rules) && sameContent(own, filepath.Join(dir, file)) {
			err = r.User.Confirm(ctx, fmt.Sprintf("%s changes %q, which instructs the reviewers, and your working "+
				"tree has that version. Have them follow it?", start.Revision.Name, file),
				"--trust, or switch to a branch of your own")
		}
	}
	return err
}

func (r *Runner) guidesReviewers(path string, rules []loop.Rule) bool {
	return strings.HasPrefix(path, r.Root.BriefOverrides()+"/") ||
		slices.ContainsFunc(rules, func(rule loop.Rule) bool { return filepath.Join(r.Root.Dir, rule.Path) == path })
}

// sameContent is also true of a link, whose target the stranger has chosen and which is therefore not read.
func sameContent(own, theirs string) bool {
	if info, err := os.Lstat(theirs); err != nil || !info.Mode().IsRegular() {
		return err == nil
	}
	ours, _ := os.ReadFile(own)
	others, _ := os.ReadFile(theirs)
	return slices.Equal(ours, others)
}

// look ends a review whose checkout is no longer the revision, since a pass would then be about other code.
func (r *Runner) look(ctx context.Context, state loop.State, wanted loop.Snapshot) (loop.Event, error) {
	if r.checkout != nil {
		if altered, err := r.checkout.Altered(ctx); err != nil || len(altered) > 0 {
			cause := fmt.Sprintf("the set-up, the verify command or a reviewer has changed %s in the checkout; "+
				"make that edit a part of the change, or use a command that only checks", changes.NameFiles(altered))
			return loop.Aborted{Failure: loop.Failure{Outcome: loop.TreeChanged, Cause: cause}}, err
		}
	}
	return r.tree.look(ctx, state, wanted)
}

// RemoveReviewFolders removes the temporary checkout and every other ReviewFolder.
func (r *Runner) RemoveReviewFolders(ctx context.Context) (err error) {
	if r.checkout != nil {
		err = r.checkout.Remove(ctx)
	}
	return errors.Join(err, changes.RemoveAll(ReviewFolder(r.Root, "")))
}
