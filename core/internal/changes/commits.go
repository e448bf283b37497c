package changes

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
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
	return r.CommitTree(ctx, commit)
}

func (r *Repo) mergeBase(ctx context.Context, ref, head string) (string, error) {
	g := gitIn(r.top)
	other, err := g.resolve(ctx, ref+"^{commit}")
	if err != nil || other == "" {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%q is no branch or commit of %s; see `git branch --all`", ref, r.top))
	}
	base, related, err := g.ask(ctx, "merge-base", other, cmp.Or(head, other))
	if err == nil && (!related || head == "") {
		err = fmt.Errorf(
			"%q and HEAD share no commit; name another base, or run `git fetch --unshallow` in a shallow clone", ref)
	}
	return base, err
}

// CommitTree is the snapshot that a clean checkout of a commit would give. With no commit it is the empty tree.
func (r *Repo) CommitTree(ctx context.Context, commit string) (string, error) {
	tree, err := r.commitTree(ctx, r.checkout, commit)
	if err != nil && r.removeSpoilt(ctx) {
		tree, err = r.commitTree(ctx, r.checkout, commit)
	}
	return tree.id, err
}

// IndexTree is the CommitTree of what `git commit` would record from an index file. With none it reads the usual one.
func (r *Repo) IndexTree(ctx context.Context, index string) (string, error) {
	d := r.store.newDraft(r.checkout)
	defer d.discard()
	if index = cmp.Or(index, r.index); !filepath.IsAbs(index) {
		index = filepath.Join(r.top, index)
	}
	if err := d.copyIndex(index); err != nil {
		return "", err
	}
	tree, err := r.writeTracked(ctx, d)
	if err != nil {
		return "", fmt.Errorf("cannot read what is staged in %s: %w", r.top, err)
	}
	return tree.id, nil
}

func (r *Repo) commitTree(ctx context.Context, of checkout, commit string) (storedTree, error) {
	d := r.store.newDraft(of)
	defer d.discard()
	if _, err := d.git.run(ctx, "read-tree", "--end-of-options", cmp.Or(commit, of.emptyTree())); err != nil {
		return storedTree{}, err
	}
	return r.writeTracked(ctx, d)
}

// writeTracked turns a draft into a tree without reading the working tree's files.
func (r *Repo) writeTracked(ctx context.Context, d *draft) (storedTree, error) {
	listing, err := d.git.command("ls-files", "-z", "-v", "--stage").Output(ctx)
	if err != nil {
		return storedTree{}, err
	}
	var removals []string
	var nested []nestedTree
	for _, line := range splitAtNUL(listing) {
		if e := parseEntry(line); isOwn(e.path) {
			removals = append(removals, e.removal())
		} else if tree, err := r.pinnedTree(ctx, d.checkout, e); err != nil {
			return storedTree{}, err
		} else if tree.id != "" {
			removals, nested = append(removals, e.removal()), append(nested, tree)
		}
	}
	if err := d.git.amendIndex(ctx, removals); err != nil {
		return storedTree{}, err
	}
	return r.finish(ctx, d, nested)
}

// pinnedTree is empty unless the entry is a submodule that is checked out and has the entry's commit.
func (r *Repo) pinnedTree(ctx context.Context, outer checkout, e entry) (nestedTree, error) {
	if e.Mode != submoduleMode || !isRepository(filepath.Join(outer.top, e.path)) {
		return nestedTree{}, nil
	}
	inner, err := outer.locateNested(ctx, e.path)
	if err != nil {
		return nestedTree{}, err
	}
	commit, err := gitIn(inner.top).resolve(ctx, e.ID+"^{commit}")
	if commit == "" {
		return nestedTree{}, err
	}
	tree, err := r.commitTree(ctx, inner, commit)
	return nestedTree{e.path, tree, inner.objects}, err
}

// AsCommitted returns the tree to ask an approval about, when git is about to commit an index file.
//
// That is the index, with one allowance. The approved tree also holds the user's own untracked files and earlier
// edits, which were in the run's base and so no part of its change. A commit may leave those out.
func (r *Repo) AsCommitted(ctx context.Context, index, base, approved string) (string, error) {
	staged, err := r.IndexTree(ctx, index)
	if err != nil || staged == approved {
		return staged, err
	}
	head, err := r.BaseTree(ctx, "")
	if err != nil {
		return "", err
	}
	g := r.storeGit()
	committed, err := g.listEdits(ctx, head, staged)
	if err != nil {
		return "", err
	}
	reviewed, err := g.listEdits(ctx, base, approved)
	if err != nil {
		return "", lostSnapshot(err)
	}
	held, err := r.UnapprovedIn(ctx, staged)
	if err != nil {
		return "", err
	}
	judged, err := r.versionsIn(ctx, staged, append(pathsOf(slices.Concat(committed, reviewed)), held...))
	if err != nil {
		return "", err
	}
	return r.withVersions(ctx, approved, judged)
}
