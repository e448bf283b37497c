package changes

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// snapshot is a working tree at one moment.
type snapshot struct {
	storedTree
	// conflicts are the files that a merge has left unresolved.
	conflicts []string
	// flagged are the entries whose edits the user hides from git, by assume-unchanged or skip-worktree.
	flagged []entry
	// asIndex is set if the working tree holds just what the index does.
	asIndex bool
}

// Snapshot returns the ID of the working tree as it is now. Seeing that it is as before takes one git process.
func (r *Repo) Snapshot(ctx context.Context) (string, error) {
	taken, err := r.takeSnapshot(ctx)
	return taken.id, err
}

func (r *Repo) takeSnapshot(ctx context.Context) (snapshot, error) {
	taken, err := r.snapshotOf(ctx, r.checkout, r.exclude)
	if err != nil && r.removeSpoilt(ctx) {
		taken, err = r.snapshotOf(ctx, r.checkout, r.exclude)
	}
	if err != nil {
		return snapshot{}, fmt.Errorf("cannot take a snapshot of %s: %w", r.top, err)
	}
	return taken, nil
}

func (r *Repo) snapshotOf(ctx context.Context, of checkout, exclude []string) (snapshot, error) {
	d := r.store.newDraft(of)
	defer d.discard()
	if err := d.copyIndex(of.index); err != nil {
		return snapshot{}, err
	}
	found, err := d.survey(ctx, exclude)
	if err != nil {
		return snapshot{}, err
	}
	r.nestedIn.Store(of.top, found.nested)
	taken := snapshot{conflicts: found.conflicts, flagged: found.flagged}
	taken.asIndex = !found.amended && len(found.dirty)+len(found.nested) == 0
	var nested []nestedTree
	for _, folder := range found.nested {
		tree, flagged, err := r.snapshotNested(ctx, of, folder, exclude)
		if err != nil {
			return snapshot{}, err
		}
		nested, taken.flagged = append(nested, tree), append(taken.flagged, flagged...)
	}
	taken.storedTree, err = r.writeSurveyed(ctx, d, found, nested)
	return taken, err
}

func (r *Repo) writeSurveyed(ctx context.Context, d *draft, found survey, nested []nestedTree) (storedTree, error) {
	fingerprint := found.fingerprint(d.top, nested)
	if known, ok := r.known.Load(fingerprint); ok {
		return known.(storedTree), nil
	}
	tooLarge := overBudget(d.top, found.dirty)
	copied := slices.DeleteFunc(slices.Clone(found.dirty), func(path string) bool { return tooLarge[path] })
	hashed := slices.DeleteFunc(slices.Clone(found.dirty), func(path string) bool { return !tooLarge[path] })
	if err := d.addFiles(ctx, copied); err != nil {
		return storedTree{}, err
	}
	if err := d.addFiles(ctx, hashed, "--info-only"); err != nil {
		return storedTree{}, err
	}
	tree, err := r.finish(ctx, d, nested)
	// If a file has changed meanwhile, git may have read other content than the fingerprint covers.
	if err == nil && fingerprint == found.fingerprint(d.top, nested) {
		r.known.Store(fingerprint, tree)
	}
	return tree, err
}

// snapshotNested also returns the flagged entries of the nested repository, with their paths in the outer one.
func (r *Repo) snapshotNested(
	ctx context.Context, outer checkout, folder entry, exclude []string,
) (nestedTree, []entry, error) {
	inner, err := outer.locateNested(ctx, folder.path)
	if err != nil {
		return nestedTree{}, nil, err
	}
	taken, err := r.snapshotOf(ctx, inner, patternsBelow(folder.path, exclude))
	if err == nil && folder.Mode == submoduleMode {
		taken.storedTree, err = r.withStalePin(ctx, outer, inner, folder, taken.storedTree)
	}
	if err != nil {
		return nestedTree{}, nil, fmt.Errorf("in %s: %w", folder.path, err)
	}
	for i, e := range taken.flagged {
		taken.flagged[i].path = folder.path + "/" + e.path
	}
	return nestedTree{folder.path, taken.storedTree, inner.objects}, taken.flagged, nil
}

// pinEntry is the name under which a submodule's folder shows a pinned commit that it has not checked out.
const pinEntry = "(pinned commit, not checked out)"

// withStalePin adds pinEntry to the tree of a submodule whose pin was moved without its folder. Otherwise the
// snapshot would show the folder's old files, and nothing of the commit that a clone gets.
// A folder that is merely ahead of its pin gets none, so that `git add` after an approval changes no snapshot.
func (r *Repo) withStalePin(
	ctx context.Context, outer, inner checkout, pin entry, tree storedTree,
) (storedTree, error) {
	head, err := gitIn(inner.top).resolve(ctx, "HEAD")
	if err != nil || head == pin.ID {
		return tree, err
	}
	// Both questions fail where a commit is missing, which leaves their answers at no.
	if gitIn(inner.top).isAncestor(ctx, pin.ID, "HEAD") {
		pinnedOnce, _ := gitIn(outer.top).run(ctx, "log", "-1", "--format=%H", "--no-renames",
			"--ignore-submodules=none", "--find-object="+head, "--", ":(literal)"+pin.path)
		if pinnedOnce == "" {
			return tree, nil
		}
	}
	g := r.storeGit().withObjects(r.store.objects(), inner.objects)
	listing, err := g.command("ls-tree", "-z", tree.id).Output(ctx)
	if err != nil {
		return tree, err
	}
	entries := append(splitAtNUL(listing), submoduleMode+" commit "+pin.ID+"\t"+pinEntry)
	id, err := g.feed(ctx, entries, "\x00", "mktree", "-z", "--missing")
	return storedTree{strings.TrimSpace(id), tree.kept}, err
}
