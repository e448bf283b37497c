package changes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
)

// A parked run is a ref with two commits on top of the HEAD of that moment, which keeps the creator's own commits.
// The first holds the changed files as they were before the run, and the second as the run left them.
const parkedRefs = "refs/mam/parked/"

// Parked is the change that Parking.Save has kept of a run.
func Parked(run string) Change { return Change{parkedRefs + run + "^", parkedRefs + run} }

// Parking is a run's work on its way out of the working tree.
type Parking struct {
	repo *Repo
	work Work
	// all is the run's change, and kept is what no commit holds of it. removal takes that out of today's files.
	all, kept, removal []edit
	head, parent       string
}

// PlanParking works out how to take a run's uncommitted edits out of the tree, and changes nothing. If HEAD is still
// lastHead, the commits that agents made on top of the branch count as uncommitted. It refuses if the user has changed
// the same lines since.
func (r *Repo) PlanParking(ctx context.Context, work Work, lastHead string) (p Parking, err error) {
	p = Parking{repo: r, work: work}
	now, err := r.takeSnapshot(ctx)
	if err != nil {
		return p, err
	}
	if err := r.refuseUnfinished(now); err != nil {
		return p, err
	}
	if p.head, err = r.Head(ctx); err != nil {
		return p, err
	}
	if p.parent = p.head; p.head == lastHead {
		if p.parent, err = r.belowAgentCommits(ctx, work.Start, p.head); err != nil {
			return p, err
		}
	}
	if work.Clean {
		if p.work.From, err = p.cleanBase(ctx, lastHead, now); err != nil {
			return p, err
		}
	}
	reversed, err := p.sortEdits(ctx)
	if err != nil {
		return p, err
	}
	removal, overlapping, err := r.mergeOnDisk(ctx, reversed, now.id)
	if err == nil && len(overlapping) > 0 {
		err = fault.Refused.Errorf("your own edits overlap those of the run in %s, so nothing was changed; "+
			"take yours out of these files, and try again", NameFiles(overlapping))
	}
	p.removal = removal
	return p, err
}

// cleanBase is the last commit that the run saw, with the files that stay local. For a run that began in a clean tree
// it is a better start than the run's own base, which also lacks unapproved edits that somebody has committed.
func (p Parking) cleanBase(ctx context.Context, lastHead string, now snapshot) (string, error) {
	r, commit := p.repo, lastHead
	if p.parent == "" || r.IsAncestor(ctx, p.parent, lastHead) {
		commit = p.parent
	}
	tree, err := r.CommitTree(ctx, commit)
	if err != nil {
		return "", err
	}
	// One of MAM's files that the run has edited is no longer among Own, but it was there before.
	beyond, err := r.editsBetween(ctx, tree, p.work.From)
	if err != nil {
		return "", err
	}
	local := append(pathsOf(slices.DeleteFunc(beyond, func(e edit) bool { return e.Before.exists() })), p.work.Own...)
	for _, e := range now.flagged {
		local = append(local, e.path)
	}
	versions, err := r.versionsIn(ctx, p.work.From, local)
	if err != nil {
		return "", err
	}
	return r.withVersions(ctx, tree, versions)
}

// sortEdits sets all and kept, and returns the edits that would undo it. Whatever is committed stays.
func (p *Parking) sortEdits(ctx context.Context) (reversed []edit, err error) {
	r := p.repo
	edits, err := r.editsBetween(ctx, p.work.From, p.work.To)
	if err != nil {
		return nil, err
	}
	p.all = edits
	head := cmp.Or(p.parent, r.emptyTree())
	approvedPart, err := r.WithoutUnapproved(ctx, head)
	if err != nil {
		return nil, err
	}
	var versions [3]map[string]version
	for i, tree := range []string{head, approvedPart, cmp.Or(p.work.Start, r.emptyTree())} {
		if versions[i], err = r.versionsIn(ctx, tree, pathsOf(edits)); err != nil {
			return nil, err
		}
	}
	committed, approved, atStart := versions[0], versions[1], versions[2]
	for _, e := range edits {
		if e.Path == p.work.Backlog || e.movesSubmodule() || committed[e.Path] == e.After {
			continue
		}
		// A file in which the user had no uncommitted edit goes back to its committed version.
		target := e.Before
		if e.Before == atStart[e.Path] || e.Before == approved[e.Path] {
			target = committed[e.Path]
		}
		p.kept, reversed = append(p.kept, e), append(reversed, edit{Path: e.Path, Before: e.After, After: target})
	}
	return reversed, nil
}

// Files lists the files that the run leaves.
func (p Parking) Files() []string { return pathsOf(p.removal) }

// Empty reports whether the run has no uncommitted edit.
func (p Parking) Empty() bool { return len(p.kept) == 0 }

// Save keeps the run's change in git. It changes no file.
func (p Parking) Save(ctx context.Context) error {
	r := p.repo
	lost, err := r.fetchBlobs(ctx, p.kept)
	if err != nil {
		return err
	}
	var before, after []string
	for _, e := range p.kept {
		if lost[e.Before.ID] || lost[e.After.ID] {
			return fault.Refused.Errorf("MAM has no copy of the other version of %s, so nothing was changed; "+
				"commit the file or move it away, and try again", NameFiles([]string{e.Path}))
		}
		if e.Before.exists() {
			before = append(before, entry{version: e.Before, path: e.Path}.addition())
		}
		if e.After.exists() {
			after = append(after, entry{version: e.After, path: e.Path}.addition())
		}
	}
	if err := r.copyObjects(ctx, r.storeGit(), blobsOf(p.kept), r.objects); err != nil {
		return err
	}
	commit, err := r.commitFiles(ctx, before, p.head, "Files before run "+p.work.Run)
	if err != nil {
		return err
	}
	if commit, err = r.commitFiles(ctx, after, commit, "Parked run "+p.work.Run); err != nil {
		return err
	}
	_, err = gitIn(r.top).run(context.WithoutCancel(ctx),
		"update-ref", "--create-reflog", parkedRefs+p.work.Run, commit)
	return err
}

// commitFiles makes a commit that is on no branch, and so needs no name of the user's, no signature and no hook.
func (r *Repo) commitFiles(ctx context.Context, files []string, parent, message string) (string, error) {
	tree, err := r.writeInGit(ctx, func(d *draft) error { return d.git.amendIndex(ctx, files) })
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "--no-gpg-sign", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	commit, err := gitIn(r.top).asMAM().feed(ctx, []string{message}, "\n", args...)
	return strings.TrimSpace(commit), err
}

// TakeOut changes the branch, the index and the files. It comes after Save, and may be planned and done again.
func (p Parking) TakeOut(ctx context.Context) error {
	r, ctx := p.repo, context.WithoutCancel(ctx)
	if err := r.rewind(ctx, p.head, p.parent); err != nil {
		return err
	}
	if err := p.unstage(ctx); err != nil {
		return err
	}
	return r.keepingIgnored(ctx, p.all, func() error { return r.writeFiles(ctx, p.removal) })
}

// unstage takes the run's versions out of the index. In a file with edits of the user's, what else is staged is theirs.
func (p Parking) unstage(ctx context.Context) error {
	r := p.repo
	index, err := r.IndexTree(ctx, "")
	if err != nil {
		return err
	}
	staged, err := r.committedEdits(ctx, p.parent, index)
	if err != nil {
		return err
	}
	byRun := map[string]edit{}
	for _, e := range p.kept {
		byRun[e.Path] = e
	}
	return r.stage(ctx, p.parent, pathsOf(slices.DeleteFunc(staged, func(e edit) bool {
		run, changed := byRun[e.Path]
		return !changed || e.After != run.After && e.Before != run.Before
	})))
}

// StopRecording ends a run's record at its last look, so that what has changed since is the user's.
func (r *Repo) StopRecording(ctx context.Context) error {
	return r.updateRecord(ctx, func(rec *record) error {
		rec.Watch, rec.MainCheckout = NoRun, mark{}
		return r.listPending(ctx, rec)
	})
}

// ParkedFolder has a folder for each parked run, for what it takes to go on after `git clean` has removed its state.
func (r *Repo) ParkedFolder() string { return filepath.Join(r.commonDir, "mam", "parked") }

// LacksParked reports whether git says that a run has no parked change.
func (r *Repo) LacksParked(ctx context.Context, run string) bool {
	commit, err := gitIn(r.top).resolve(ctx, parkedRefs+run)
	return commit == "" && err == nil
}

// DropParked forgets the parked copy of a run, if there is one.
func (r *Repo) DropParked(ctx context.Context, run string) error {
	if err := os.RemoveAll(filepath.Join(r.ParkedFolder(), run)); err != nil {
		return err
	}
	_, err := gitIn(r.top).run(ctx, "update-ref", "-d", parkedRefs+run)
	return err
}

// Resolved names the ends of a change by their IDs, which the private store can read.
func (r *Repo) Resolved(ctx context.Context, change Change) (Change, error) {
	out, err := gitIn(r.top).run(ctx, "rev-parse", change.From+"^{tree}", change.To+"^{tree}")
	if err != nil {
		return change, fmt.Errorf("git no longer has the run's change: %w", err)
	}
	change.From, change.To, _ = strings.Cut(out, "\n")
	return change, nil
}
