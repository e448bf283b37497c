package changes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

// CommittingVariable names, for git's hooks, the run whose approved tree MAM is committing.
const CommittingVariable = "MAM_COMMITTING_RUN"

// Work is what a run has done to a working tree.
type Work struct {
	Run string
	// Change leads from the run's base to its last snapshot.
	Change
	// Start is the commit on which the run began.
	Start string
	// Clean is set if the run began in a clean tree.
	Clean bool
	Local
}

// Change leads from one snapshot or commit to another.
type Change struct{ From, To string }

// CommitRequest asks for the commit of an approved snapshot.
type CommitRequest struct {
	Work
	Branch, Message string
	Reviewers       []string
	// Limit is the time that hooks and signing may take.
	Limit time.Duration
}

// CommitApproved commits a snapshot with `git commit`, in place of the commits that agents made during the run.
// It is safe to repeat, because it finds a commit that it has made before. It returns no commit, and makes none,
// if the files are no longer that snapshot, as when a hook has changed them.
func (r *Repo) CommitApproved(ctx context.Context, request CommitRequest) (string, error) {
	began := time.Now()
	head, err := r.Head(ctx)
	if err != nil {
		return "", err
	}
	parent, err := r.belowAgentCommits(ctx, request.Start, head)
	if err != nil {
		return "", err
	}
	commit, err := r.commitUnlessChanged(ctx, request)
	if commit == "" && err == nil && parent != head {
		err = r.restoreAfterPull(ctx, Change{parent, head}, request.To, began)
	}
	return commit, err
}

func (r *Repo) commitUnlessChanged(ctx context.Context, request CommitRequest) (string, error) {
	// The user may commit at any moment. That only costs a new try, unless it has changed the files too.
	for try := 1; ; try++ {
		if commit, err := r.FindCommit(ctx, request.Work, request.Branch); commit != "" || err != nil {
			return commit, err
		}
		now, err := r.takeSnapshot(ctx)
		if err == nil {
			err = cmp.Or(r.CheckBranch(ctx, request.Branch), r.refuseUnfinished(now))
		}
		if err != nil || now.id != request.To {
			return "", err
		}
		if try > 3 {
			return "", errors.New("no commit with the approved tree and MAM's trailers came of `git commit`; " +
				"see whether a hook rewrites the commit or its message")
		}
		if changed, err := r.tryCommit(ctx, request, now); changed || err != nil {
			return "", err
		}
	}
}

// FindCommit returns the commit on a branch that CommitApproved has made of this work, if there is one.
func (r *Repo) FindCommit(ctx context.Context, work Work, branch string) (string, error) {
	tip := "HEAD"
	if branch != "" {
		tip = "refs/heads/" + branch
	}
	commits, err := r.TrailedCommits(ctx, "--ignore-missing", "--fixed-strings", "--grep="+work.Run,
		tip, "--not", cmp.Or(work.Start, r.emptyTree()))
	for _, commit := range commits {
		if commit.Run != work.Run || !commit.Intact {
			continue
		}
		// Agents imitate the commits that they see, so the trailers alone are no proof.
		if missing, err := r.missingFrom(ctx, commit.ID, work, snapshot{}); err != nil || len(missing.changed) == 0 {
			return commit.ID, err
		}
	}
	return "", err
}

// lacking is how a commit differs from a run's last snapshot.
type lacking struct {
	// changed are files of the run's change. others differ although the run has not changed them.
	changed, others []string
}

// missingFrom leaves out the files that are to stay local.
func (r *Repo) missingFrom(ctx context.Context, commit string, work Work, now snapshot) (missing lacking, err error) {
	tree, err := r.CommitTree(ctx, commit)
	if err != nil {
		return missing, err
	}
	differing, err := r.Files(ctx, tree, work.To)
	if err != nil {
		return missing, err
	}
	changed, err := r.Files(ctx, work.From, work.To)
	for _, file := range differing {
		switch _, byRun := slices.BinarySearch(changed, file); {
		case file == work.Backlog:
		case byRun:
			missing.changed = append(missing.changed, file)
		case !slices.Contains(work.Own, file) && !now.hides(file):
			missing.others = append(missing.others, file)
		}
	}
	return missing, err
}

// tryCommit reports whether the content has changed. If it has not, there may be a commit now.
func (r *Repo) tryCommit(ctx context.Context, request CommitRequest, now snapshot) (changed bool, err error) {
	head, err := r.Head(ctx)
	if err != nil {
		return false, err
	}
	parent, err := r.belowAgentCommits(ctx, request.Start, head)
	if err != nil {
		return false, err
	}
	d := r.userDraft()
	defer d.discard()
	paths, err := r.draftCommit(ctx, d, parent, request.Work, now)
	if err != nil {
		return false, err
	}
	tree, err := d.git.writeTree(ctx)
	if err != nil {
		return false, err
	}
	if missing, err := r.missingFrom(ctx, tree, request.Work, now); err != nil {
		return false, err
	} else if left := slices.Concat(missing.changed, missing.others); len(left) > 0 {
		return r.explainMissing(ctx, request.To, left)
	}
	if head != parent { // The draft has taken a while, and no other branch may lose a commit.
		if err := r.CheckBranch(ctx, request.Branch); err != nil {
			return false, err
		}
	}
	if err := r.rewind(ctx, head, parent); err != nil {
		return false, err
	}
	// The user's index comes first. If it lagged behind after a crash, their next commit would undo this one.
	if err := r.stage(ctx, tree, paths); err != nil {
		return false, err
	}
	return r.runCommit(ctx, d, request, parent, tree)
}

// draftCommit fills a draft with parent and the files in which the work differs from it, and lists those files.
func (r *Repo) draftCommit(ctx context.Context, d *draft, parent string, work Work, now snapshot) ([]string, error) {
	missing, err := r.missingFrom(ctx, parent, work, now)
	if err != nil {
		return nil, err
	}
	if err := d.copyIndex(r.index); err != nil {
		return nil, err
	}
	if _, err := d.git.run(ctx, "read-tree", "--reset", cmp.Or(parent, r.emptyTree())); err != nil {
		return nil, err
	}
	var present, gone []string
	for _, file := range slices.Concat(missing.changed, missing.others) {
		// A commit holds no file of a nested repository, only that repository's own commit.
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			if isRepository(r.top + "/" + folder) {
				file = folder
			}
		}
		if isFile(r.top, file) || isRepository(r.top+"/"+file) {
			present = append(present, file)
		} else {
			gone = append(gone, file)
		}
	}
	if _, err := d.git.feed(ctx, gone, "\x00", "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return nil, err
	}
	return append(present, gone...), d.addFiles(ctx, slices.Compact(present))
}

// explainMissing is for files that git has not taken from the disk as the snapshot has them.
func (r *Repo) explainMissing(ctx context.Context, approved string, files []string) (changed bool, err error) {
	if now, err := r.Snapshot(ctx); err != nil || now != approved {
		return true, err
	}
	return false, fmt.Errorf("cannot commit %s: such a file lies in a nested repository, or git is told to overlook "+
		"its edits; commit it there, or take the flag off with `git update-index`", NameFiles(files))
}

// commitProbe prints what is about to be committed, onto which commit, and where the files differ from it.
const commitProbe = `git write-tree; git rev-parse --quiet --verify HEAD || echo; git symbolic-ref --quiet HEAD; ` +
	`git diff --name-only --no-ext-diff --ignore-submodules`

// runCommit lets the probe stand in for the editor, which git calls after the hooks that may change files. If the
// probe finds any change, git makes no commit, and so the branch never holds content that nobody has reviewed.
func (r *Repo) runCommit(
	ctx context.Context, d *draft, request CommitRequest, parent, tree string,
) (changed bool, err error) {
	probe := proc.Shell(commitProbe, r.top)
	probe.Env = d.git.env
	before, err := probe.Output(ctx)
	rest, asPlanned := strings.CutPrefix(before, tree+"\n"+parent+"\n")
	// A switch to a new branch changes neither of those, and the user may make one at any moment.
	if err != nil || !asPlanned || branchIn(rest) != request.Branch {
		return false, err
	}
	commit := d.git.withEnv(AgentVariable, CommittingVariable+"="+request.Run,
		"LC_ALL="+os.Getenv("LC_ALL"), // Hooks expect the user's locale, and not the one in which MAM reads git.
		"MAM_COMMIT_PROBE="+strings.TrimRight(before, "\n"),
		`GIT_EDITOR=test "$(`+commitProbe+`)" = "$MAM_COMMIT_PROBE" && :`,
	).command("commit", "--quiet", "--allow-empty", "--edit", "--no-status", "--no-verbose", "--cleanup=whitespace",
		"--file=-")
	commit.Stdin = strings.NewReader(fmt.Sprintf("%s\n\n%s: %s\n%s: %s\n%s: %s\n", request.Message,
		runTrailer, request.Run, treeTrailer, tree, reviewersTrailer, strings.Join(request.Reviewers, ", ")))
	var output strings.Builder
	failure := commit.Supervise(ctx, request.Limit, &output)
	if failure == nil || ctx.Err() != nil {
		return false, failure
	}
	if after, err := probe.Output(ctx); err != nil || after != before {
		return r.keepHooksEdits(ctx, d, tree)
	}
	if now, err := r.Snapshot(ctx); err != nil || now != request.To {
		return true, err
	}
	said := output.String()
	return false, fmt.Errorf("the tree is approved, but `git commit` failed (%w):\n%s",
		failure, text.Printable(strings.TrimSpace(said[max(0, len(said)-4<<10):])))
}

// branchIn reads the branch from the probe's lines after the first two. With a detached HEAD they name none.
func branchIn(probed string) string {
	line, _, _ := strings.Cut(probed, "\n")
	if branch, found := strings.CutPrefix(line, "refs/heads/"); found {
		return branch
	}
	return ""
}

// keepHooksEdits writes to the disk what a hook has changed only in the index, so that the reviewers see it.
func (r *Repo) keepHooksEdits(ctx context.Context, d *draft, tree string) (changed bool, err error) {
	staged, err := d.git.writeTree(ctx)
	if err != nil || staged == tree {
		return false, err
	}
	edits, err := r.committedEdits(ctx, tree, staged)
	if err != nil {
		return false, err
	}
	return false, r.applyOnDisk(ctx, edits)
}
