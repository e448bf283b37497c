package changes

import (
	"context"
	"fmt"
	"path/filepath"
)

// AddWorktree checks branch out in dir, as a linked worktree of root's repository.
// A missing branch starts at HEAD; a worktree of that branch that is already there is left as it is.
func AddWorktree(ctx context.Context, root, branch, dir string) error {
	main, err := locate(ctx, root)
	if err != nil {
		return err
	}
	g := gitIn(root)
	if name, err := g.run(ctx, "check-ref-format", "--branch", branch); err != nil || name != branch {
		return fmt.Errorf("%q is not a valid branch name; choose another", branch)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if isRepository(dir) {
		return checkWorktree(ctx, main, branch, dir)
	}
	if !exists(dir) { // git refuses a folder that it still lists, though someone deleted it
		_, _ = g.run(ctx, "worktree", "remove", dir)
	}
	args, err := additionArgs(ctx, g, branch, dir)
	if err != nil {
		return err
	}
	if _, err := g.run(ctx, args...); err != nil {
		return fmt.Errorf("cannot check out %s in %s: %w; choose another branch, or see `git worktree list`", branch, dir, err)
	}
	return nil
}

func additionArgs(ctx context.Context, g git, branch, dir string) ([]string, error) {
	if tip, err := g.resolve(ctx, "refs/heads/"+branch); tip != "" || err != nil {
		return []string{"worktree", "add", "--quiet", dir, branch}, err
	}
	head, err := g.resolve(ctx, "HEAD")
	if err == nil && head == "" {
		err = fmt.Errorf("%s has no commit to start a worktree from; run `git commit` first", g.dir)
	}
	return []string{"worktree", "add", "--quiet", "-b", branch, dir, head}, err
}

func checkWorktree(ctx context.Context, main checkout, branch, dir string) error {
	found, err := locate(ctx, dir)
	if err != nil {
		return err
	}
	current, _, err := gitIn(dir).ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err == nil && (found.objects != main.objects || current != "refs/heads/"+branch) {
		err = fmt.Errorf("%s holds something other than this repository's branch %s; move it away, or choose another branch", dir, branch)
	}
	return err
}

// RemoveWorktree undoes AddWorktree. It refuses a worktree with uncommitted work, and keeps the branch.
func RemoveWorktree(ctx context.Context, root, dir string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = gitIn(root).run(ctx, "-c", "status.showUntrackedFiles=normal", "worktree", "remove", dir)
	}
	return err
}
