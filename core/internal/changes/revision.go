package changes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// Revision is a change that git has stored: some commits, or what is staged.
type Revision struct {
	// Name is what the user calls it.
	Name string
	// Base and Tip are commits. Base is empty where the change starts from nothing.
	Base, Tip string
	// Log describes the commits between the two. It is empty for what is staged.
	Log string
	// Passing are the files that a commit changes and a later one restores or removes. No diff of the two ends shows
	// them, but they stay in the history.
	Passing []string
}

// logLimit keeps the history of a whole repository, as in its first push, from filling a brief.
const logLimit = 64 * text.KiB

func (g git) commitNamed(ctx context.Context, name string) (string, error) {
	// It takes two steps, because a name such as ":/some words" would take a suffix for a part of itself.
	id, err := g.resolve(ctx, name)
	if err == nil && id != "" && !strings.HasPrefix(id, "^") {
		if id, err = g.resolve(ctx, id+"^{commit}"); id != "" {
			return id, err
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%q is no branch, tag or commit of %s; see `git log --all --oneline`, "+
		"or fetch it first", name, g.dir))
}

// commitsNamed reads REV, A..B or A...B. It returns the last commit, and those before the first. There are none of
// the latter for a repository's first commit, and a merge has only its first parent among them.
func (g git) commitsNamed(ctx context.Context, name string) (tip string, known []string, err error) {
	from, to, isRange := strings.Cut(name, "..")
	if isRange {
		if from, err = g.commitNamed(ctx, cmp.Or(from, "HEAD")); err == nil {
			tip, err = g.commitNamed(ctx, cmp.Or(strings.TrimPrefix(to, "."), "HEAD"))
		}
		return tip, []string{from}, err
	}
	if tip, err = g.commitNamed(ctx, name); err != nil {
		return "", nil, err
	}
	parent, err := g.resolve(ctx, tip+"^1")
	return tip, strings.Fields(parent), err
}

// NamedRevision is one commit, or what B has committed since it left A.
func NamedRevision(ctx context.Context, dir, name string) (Revision, error) {
	g := gitIn(dir)
	tip, known, err := g.commitsNamed(ctx, name)
	if err != nil {
		return Revision{}, err
	}
	return g.revisionOf(ctx, name, tip, "", known)
}

// revisionOf leads to tip from the latest of its ancestors that the known commits have too.
// If they have tip itself, that is the base as well. A merge may have several such ancestors, and its diff to one hides
// what it drops of another. So it starts from former, the commit that tip is to replace, if it can.
func (g git) revisionOf(ctx context.Context, name, tip, former string, known []string) (Revision, error) {
	revision := Revision{Name: name, Tip: tip}
	lacking, boundary, err := g.walk(ctx, tip, known)
	switch {
	case err != nil:
		return revision, err
	case len(lacking) == 0:
		revision.Base = tip
		return revision, nil
	case len(boundary) > 1 && former != "" && g.isAncestor(ctx, former, tip):
		revision.Base = former
	case len(boundary) > 0:
		if revision.Base, err = g.run(ctx, slices.Concat([]string{"merge-base", tip}, boundary)...); err != nil {
			return revision, err
		}
	}
	const mostCommits = 200
	log, err := g.feed(ctx, lacking[:min(len(lacking), mostCommits)], "\n", "log", "--stdin", "--no-walk=unsorted",
		"--no-show-signature", "--no-color", "--encoding=UTF-8", "--root", "--name-status",
		"--format=%ncommit %H%n%n%w(0,4,4)%B")
	if len(lacking) > mostCommits {
		log += fmt.Sprintf("\nThere are %d earlier commits too.", len(lacking)-mostCommits)
	}
	revision.Log = text.Shorten(text.Printable(strings.TrimSpace(log)), logLimit)
	if err == nil && len(lacking) > 1 {
		revision.Passing, err = g.passingFiles(ctx, revision, lacking)
	}
	return revision, err
}

func (g git) passingFiles(ctx context.Context, revision Revision, commits []string) ([]string, error) {
	listing := []string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id"}
	touched, err := g.feed(ctx, commits, "\n", append(listing, "--root", "--stdin")...)
	if err != nil {
		return nil, err
	}
	listing = append(listing, revision.Base, revision.Tip)
	if revision.Base == "" {
		listing = []string{"ls-tree", "-r", "-z", "--name-only", "--full-tree", revision.Tip}
	}
	shown, err := g.run(ctx, listing...)
	passing := map[string]bool{}
	for _, file := range splitAtNUL(touched) {
		passing[file] = true
	}
	for _, file := range splitAtNUL(shown) {
		delete(passing, file)
	}
	return slices.Sorted(maps.Keys(passing)), err
}

// walk lists the commits that tip has and the known ones lack, newest first, and the known commits that they rest on.
// It refuses a walk that ends only because the clone is shallow, since commits would then be missed.
func (g git) walk(ctx context.Context, tip string, known []string) (lacking, boundary []string, err error) {
	input := []string{tip}
	for _, commit := range known {
		input = append(input, "^"+commit)
	}
	listing, err := g.feed(ctx, input, "\n", "rev-list", "--ignore-missing", "--boundary", "--parents", "--stdin")
	for line := range strings.Lines(listing) {
		ids := strings.Fields(line)
		if id, isKnown := strings.CutPrefix(ids[0], "-"); isKnown {
			boundary = append(boundary, id)
			continue
		}
		if lacking = append(lacking, ids[0]); len(ids) > 1 {
			continue
		}
		stored, err := g.run(ctx, "cat-file", "commit", ids[0])
		if header, _, _ := strings.Cut(stored, "\n\n"); err != nil || strings.Contains(header, "\nparent ") {
			return nil, nil, cmp.Or(err, fmt.Errorf("this clone is shallow, and lacks what came before commit %.12s; "+
				"run `git fetch --unshallow`", ids[0]))
		}
	}
	return lacking, boundary, err
}

// StagedRevision is what `git commit` would record from an index file, or with none from the usual one. Its base is
// the commit where HEAD left ref, as in BaseTree. Its tip is a commit on no branch, which git removes in time.
func StagedRevision(ctx context.Context, dir, index, ref string) (Revision, error) {
	revision := Revision{Name: "what is staged"}
	found, err := locate(ctx, dir)
	if err != nil {
		return revision, err
	}
	r := &Repo{checkout: found}
	head, err := r.Head(ctx)
	if revision.Base = head; err == nil && ref != "" {
		revision.Base, err = r.mergeBase(ctx, ref, head)
	}
	if err != nil {
		return revision, err
	}
	g := gitIn(r.top).withEnv("GIT_INDEX_FILE=" + cmp.Or(index, r.index))
	tree, err := g.writeTree(ctx)
	if err != nil {
		return revision, fmt.Errorf("cannot read what is staged: %w; resolve any conflict, and `git add` it", err)
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "What is staged", tree}
	if head != "" {
		args = append(args, "-p", head)
	}
	revision.Tip, err = g.asMAM().run(ctx, args...)
	return revision, err
}

// ViewOf gives a revision the two trees that a review compares. The base lacks the unapproved edits that it holds.
func (r *Repo) ViewOf(ctx context.Context, revision Revision) (View, error) {
	g := gitIn(r.top)
	base := cmp.Or(revision.Base, r.emptyTree())
	args := []string{"diff-tree", "-r", "--name-only", base, revision.Tip, "--"}
	for _, folder := range ownFolders {
		args = append(args, ":(glob)**/"+folder+"**")
	}
	own, err := g.run(ctx, args...)
	if err != nil {
		return View{}, err
	}
	treeOf := r.CommitTree
	if own != "" { // Snapshots leave MAM's own folders out, so a commit could hide anything in a folder of that name.
		treeOf = func(ctx context.Context, commit string) (string, error) { return g.resolve(ctx, commit+"^{tree}") }
	}
	view := View{Head: revision.Base}
	if view.Tree, err = treeOf(ctx, revision.Tip); err != nil {
		return view, err
	}
	if view.Base, err = treeOf(ctx, base); err != nil || view.Base == view.Tree {
		return view, err
	}
	view.Base, err = r.WithoutUnapproved(ctx, view.Base)
	return view, err
}
