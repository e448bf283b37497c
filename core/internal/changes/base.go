package changes

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
)

// BaseTree is the snapshot that a clean checkout would give of the commit where HEAD left ref.
// With no ref that is HEAD itself, or the empty tree before the first commit.
func (r *Repo) BaseTree(ctx context.Context, ref string) (string, error) {
	commit, err := r.Head(ctx)
	if err == nil && ref != "" {
		commit, err = r.mergeBase(ctx, ref, commit)
	}
	if err != nil {
		return "", err
	}
	made, err := r.commitTree(ctx, r.checkout, commit)
	return made.tree, err
}

func (r *Repo) mergeBase(ctx context.Context, ref, head string) (string, error) {
	g := gitIn(r.top)
	other, err := g.resolve(ctx, ref+"^{commit}")
	if err != nil || other == "" {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%q is no branch or commit of %s; see `git branch --all`", ref, r.top))
	}
	base, related, err := g.ask(ctx, "merge-base", other, cmp.Or(head, other))
	if err == nil && (!related || head == "") {
		err = fmt.Errorf("%q and HEAD share no commit; name another base, or run `git fetch --unshallow` in a shallow clone", ref)
	}
	return base, err
}

func (r *Repo) commitTree(ctx context.Context, of checkout, commit string) (built, error) {
	d, err := r.store.newDraft(of)
	if err != nil {
		return built{}, err
	}
	defer d.discard()
	if _, err := d.git.run(ctx, "read-tree", cmp.Or(commit, "--empty")); err != nil {
		return built{}, err
	}
	listing, err := d.git.run(ctx, "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return built{}, err
	}
	var removals []string
	var grafts []graft
	for _, record := range records(listing) {
		if e := parseEntry(record); isOwn(e.path) {
			removals = append(removals, e.removed())
		} else if made, err := r.submoduleTree(ctx, of, e); err != nil {
			return built{}, err
		} else if made.tree != "" {
			removals, grafts = append(removals, e.removed()), append(grafts, graft{e.path, made})
		}
	}
	if err := d.amend(ctx, removals); err != nil {
		return built{}, err
	}
	return r.finish(ctx, d, grafts)
}

// submoduleTree is empty unless the entry is a submodule that is checked out and has the entry's commit.
func (r *Repo) submoduleTree(ctx context.Context, outer checkout, e entry) (built, error) {
	if e.mode != gitlink || !isRepository(filepath.Join(outer.top, e.path)) {
		return built{}, nil
	}
	inner, err := locateNested(ctx, outer, e.path)
	if err != nil {
		return built{}, err
	}
	commit, err := gitIn(inner.top).resolve(ctx, e.id+"^{commit}")
	if commit == "" {
		return built{}, err
	}
	return r.commitTree(ctx, inner, commit)
}
