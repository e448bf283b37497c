package changes

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/fault"
)

// Local names the files, from the top of the working tree, that may differ from HEAD in a tree that counts as clean.
type Local struct {
	// Own are MAM's own files. They are committed only if a run changes them.
	Own []string
	// Backlog is the file that a queue reads. It is never committed or parked.
	Backlog string
}

// LocalFiles takes paths that count from the folder which was opened.
func (r *Repo) LocalFiles(own []string, backlog string) (local Local) {
	for _, file := range own {
		local.Own = append(local.Own, path.Join(r.prefix, file))
	}
	if backlog != "" {
		local.Backlog = path.Join(r.prefix, backlog)
	}
	return local
}

// PatternFor is the exclude pattern for one file below the folder that is opened.
func PatternFor(file string) string { return "./" + patternSpecials().ReplaceAllString(file, `\$0`) }

// Branch is the name of the branch that is checked out, or nothing if HEAD is detached.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	ref, _, err := gitIn(r.top).ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// CheckBranch returns a fault.NeedsPerson unless the branch is still checked out.
func (r *Repo) CheckBranch(ctx context.Context, branch string) error {
	now, err := r.Branch(ctx)
	if err != nil || now == branch {
		return err
	}
	const detached = "a detached HEAD"
	return fault.NeedsPerson.Errorf("the work began on %s, and %s is on %s now; switch back to go on",
		cmp.Or(branch, detached), r.top, cmp.Or(now, detached))
}

// CheckClean refuses a tree in which a commit would take in the user's own uncommitted work, or could not be made.
func (r *Repo) CheckClean(ctx context.Context, local Local) error {
	if _, err := gitIn(r.top).run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		return fault.Refused.Errorf("git has no name to commit under; set user.name and user.email with `git config`")
	}
	dirty, err := r.Uncommitted(ctx, local)
	if err != nil || len(dirty) == 0 {
		return err
	}
	return fault.Refused.Errorf("a run that commits needs a clean tree, and %s has uncommitted changes in %s; "+
		"commit or stash them, or take a run's edits out with `mam undo`", r.top, NameFiles(dirty))
}

// Uncommitted lists the files that keep a tree from being clean. It refuses a tree in the middle of a merge.
func (r *Repo) Uncommitted(ctx context.Context, local Local) ([]string, error) {
	now, err := r.takeSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.refuseUnfinished(now); err != nil {
		return nil, err
	}
	head, err := r.BaseTree(ctx, "")
	if err != nil {
		return nil, err
	}
	staged, err := gitIn(r.top).command("diff", "--cached", "--name-only", "-z", "--diff-filter=M").Output(ctx)
	if err != nil {
		return nil, err
	}
	dirty, err := r.Files(ctx, head, now.id)
	dirty = slices.DeleteFunc(append(dirty, splitAtNUL(staged)...), func(file string) bool {
		return file == local.Backlog || slices.Contains(local.Own, file) || now.hides(file)
	})
	slices.Sort(dirty)
	return slices.Compact(dirty), err
}

// hides reports whether the user has told git to overlook the edits to a file.
func (s snapshot) hides(path string) bool {
	return slices.ContainsFunc(s.flagged, func(e entry) bool { return e.path == path })
}

// belowAgentCommits returns the commit that head would be without those that agents have made on top of it since the
// commit start. It never goes below a commit of the user's, a merge, or a commit that has been pushed.
func (r *Repo) belowAgentCommits(ctx context.Context, start, head string) (string, error) {
	if head == start || head == "" {
		return head, nil
	}
	moves, err := r.readMoves(ctx, "--walk-reflogs", "HEAD")
	if err != nil {
		return "", err
	}
	moves, start = agentMovesSince(moves, start)
	g := gitIn(r.top)
	unpublished, err := g.run(ctx, "rev-list", head, "--not", cmp.Or(start, r.emptyTree()), "--remotes", "--")
	if err != nil {
		return "", err
	}
	below := head
	for {
		made := slices.IndexFunc(moves, func(m move) bool { return m.To == below && m.madeCommit() })
		if made < 0 || len(moves[made].parents) > 1 || !strings.Contains(unpublished, below) {
			break
		}
		below = moves[made].commit().parent
	}
	switch {
	case start == "" || below != "" && r.IsAncestor(ctx, start, below):
		return below, nil
	case (below == "" || r.IsAncestor(ctx, below, start)) && r.branchWasAt(ctx, start):
		return start, nil // An agent that amends or resets takes the user's last commit off the branch.
	}
	// An agent has gone to another branch or has rebased the user's commits, so what it made may hold the user's work.
	return head, nil
}

// agentMovesSince cuts the reflog at the commit start, or else at the user's last move, and returns the commit there.
// An agent may have passed through start again, so the oldest arrival at it counts.
func agentMovesSince(moves []move, start string) ([]move, string) {
	users := slices.IndexFunc(moves, func(m move) bool { return !m.byAgent() })
	if users >= 0 {
		moves = moves[:users+1]
	}
	for i, m := range slices.Backward(moves) {
		if m.To == start {
			return moves[:i], start
		}
	}
	if users >= 0 {
		return moves[:users], moves[users].To
	}
	return moves, start
}

// branchWasAt reports whether the branch that is checked out has ever pointed to a commit. With none, HEAD counts.
func (r *Repo) branchWasAt(ctx context.Context, commit string) bool {
	branch, _, _ := gitIn(r.top).ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	commits, _ := gitIn(r.top).run(ctx, "rev-list", "--walk-reflogs", cmp.Or(branch, "HEAD"), "--")
	return strings.Contains(commits, commit)
}

// IsAncestor reports whether a commit is in the history of another, or is that one.
func (r *Repo) IsAncestor(ctx context.Context, commit, of string) bool {
	return gitIn(r.top).isAncestor(ctx, commit, of)
}

func (g git) isAncestor(ctx context.Context, commit, of string) bool {
	_, is, _ := g.ask(ctx, "merge-base", "--is-ancestor", commit, of)
	return is
}

// rewind takes the commits after parent off the branch, and leaves the files alone. It fails if HEAD has moved on.
// The index comes first, because after a crash only the commits would still say which of its entries are theirs.
func (r *Repo) rewind(ctx context.Context, head, parent string) error {
	if head == parent {
		return nil
	}
	committed, err := gitIn(r.top).listEdits(ctx, cmp.Or(parent, r.emptyTree()), head)
	if err != nil {
		return err
	}
	if err := r.stage(ctx, parent, pathsOf(committed)); err != nil {
		return err
	}
	args := []string{"update-ref", "-m", agentAction + ": commits taken off the branch", "HEAD", parent, head}
	if parent == "" {
		args = []string{"update-ref", "-d", "HEAD", head}
	}
	_, err = gitIn(r.top).run(context.WithoutCancel(ctx), args...)
	return err
}

// stage gives some paths of the user's index the versions of a tree or a commit. With none it removes them.
func (r *Repo) stage(ctx context.Context, tree string, paths []string) error {
	g := gitIn(r.top).withEnv("GIT_LITERAL_PATHSPECS=1")
	for try := 1; ; try++ {
		// A git that is killed leaves index.lock behind, so a signal waits for this one.
		_, err := g.feed(context.WithoutCancel(ctx), paths, "\x00",
			"reset", "--quiet", cmp.Or(tree, r.emptyTree()), "--pathspec-from-file=-", "--pathspec-file-nul")
		// Editors and shell prompts hold that lock for moments, and git itself does not wait for it.
		if err == nil || try == 30 || !strings.Contains(err.Error(), "index.lock") {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
