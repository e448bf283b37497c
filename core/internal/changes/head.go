package changes

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// tip is the commit that is checked out, and its tree. Both are empty before the first commit.
type tip struct{ commit, tree string }

// Head is the commit that is checked out, or nothing before the first commit.
func (r *Repo) Head(ctx context.Context) (string, error) {
	now, err := r.readTip(ctx)
	return now.commit, err
}

// readTip asks git, unless HEAD is plainly where it was.
func (r *Repo) readTip(ctx context.Context) (tip, error) {
	if last := r.lastTip.Load(); last != nil && last.commit != "" && last.commit == r.headInFiles() {
		return *last, nil
	}
	ids, err := gitIn(r.top).run(ctx, "rev-parse", "--revs-only", "HEAD", "HEAD^{tree}")
	if err != nil {
		return tip{}, err
	}
	var now tip
	now.commit, now.tree, _ = strings.Cut(ids, "\n")
	r.lastTip.Store(&now)
	return now, nil
}

// headInFiles is the content of HEAD's file, or of its branch's. A branch that git has packed or keeps in tables has
// no file, so this can confirm a commit but not replace the question to git.
func (c checkout) headInFiles() string {
	content, _ := os.ReadFile(filepath.Join(c.gitDir, "HEAD"))
	if branch, isOnBranch := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: refs/heads/"); isOnBranch {
		content, _ = os.ReadFile(filepath.Join(c.commonDir, "refs", "heads", branch))
	}
	return strings.TrimSpace(string(content))
}

// isCommitted reports whether a tree is that of the commit which was last seen checked out.
func (r *Repo) isCommitted(tree string) bool {
	last := r.lastTip.Load()
	return last != nil && last.tree == tree
}
