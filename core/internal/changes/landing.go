package changes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
)

// FastForward moves the branch and its files to a later commit. Git refuses if that would overwrite anything.
func (r *Repo) FastForward(ctx context.Context, commit string) error {
	g, ctx := gitIn(r.top), context.WithoutCancel(ctx)
	_, err := g.run(ctx,
		"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit)
	if err == nil {
		return nil
	}
	// git writes the files before it moves the branch, and leaves them there if the user has committed in between.
	if strings.Contains(err.Error(), "update_ref failed for ref 'HEAD'") {
		if _, stuck := g.run(ctx, "read-tree", "-m", "-u", commit, "HEAD"); stuck != nil {
			err = fmt.Errorf("%w; its files are left uncommitted in the tree: %w", err, stuck)
		}
	}
	return fault.Refused.Errorf("cannot move the branch to %.12s: %w", commit, err)
}

// Forked returns the change that a commit's history has and HEAD's lacks.
func (r *Repo) Forked(ctx context.Context, commit string) (Change, error) {
	base, related, err := gitIn(r.top).ask(ctx, "merge-base", commit, "HEAD")
	if err == nil && !related {
		err = fmt.Errorf("%.12s and this branch share no commit; switch to the branch that it was made for", commit)
	}
	return Change{base, commit}, err
}

// HasCopyOf reports whether a Forked change has reached HEAD in other commits, as by a cherry-pick or a squash merge.
// A copy that was reverted does not count. One whose lines were changed again does.
func (r *Repo) HasCopyOf(ctx context.Context, change Change) (bool, error) {
	g := gitIn(r.top).withEnv("GIT_LITERAL_PATHSPECS=1")
	edits, err := g.listEdits(ctx, change.From, change.To)
	if err != nil {
		return false, err
	}
	if held, overlaps, err := r.compareWith(ctx, "HEAD", edits); held || !overlaps || err != nil {
		return held, err
	}
	// This list of paths has one on each line. A copy that is missed only costs a review.
	paths := slices.DeleteFunc(pathsOf(edits), func(path string) bool { return strings.Contains(path, "\n") })
	commits, err := g.feed(ctx, append([]string{change.From + "..HEAD", "--"}, paths...), "\n",
		"rev-list", "--max-count=50", "--stdin")
	for commit := range strings.FieldsSeq(commits) {
		if held, _, err := r.compareWith(ctx, commit, edits); held || err != nil {
			return held, err
		}
	}
	return false, err
}

// compareWith reports whether a commit holds all the edits, and whether it has other changes that overlap them.
func (r *Repo) compareWith(ctx context.Context, commit string, edits []edit) (held, overlaps bool, err error) {
	tree, err := r.CommitTree(ctx, commit)
	if err != nil {
		return false, false, err
	}
	versions, err := r.versionsIn(ctx, tree, pathsOf(edits))
	if err != nil {
		return false, false, err
	}
	missing, overlapping, err := r.merge(ctx, edits, versions)
	return err == nil && len(missing)+len(overlapping) == 0, len(overlapping) > 0, err
}
