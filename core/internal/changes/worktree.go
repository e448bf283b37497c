package changes

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// AddWorktree checks branch out in dir, as a linked worktree of root's repository.
// A missing branch starts from a remote's branch of that name, as with `git worktree add`, or else at HEAD.
// A worktree of that branch that is already there is left as it is.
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
	if err := main.dropHalfMade(dir); err != nil {
		return err
	}
	if isRepository(dir) {
		return checkWorktree(ctx, main, branch, dir)
	}
	if !exists(dir) { // git refuses a folder that it still lists, though someone has deleted it.
		_, _ = g.run(ctx, "worktree", "remove", dir)
	}
	args, err := additionArgs(ctx, g, branch, dir)
	if err != nil {
		return err
	}
	mark := main.additionMark(dir)
	if err := errors.Join(os.MkdirAll(filepath.Dir(mark), 0o700), statefile.Write(mark, nil)); err != nil {
		return err
	}
	if _, err = g.run(ctx, args...); err != nil {
		err = fmt.Errorf("cannot check out %s in %s: %w; choose another branch, or see `git worktree list`",
			branch, dir, err)
	}
	return errors.Join(err, main.dropHalfMade(dir))
}

// additionMark is a file that exists while git adds the worktree in dir, and so before anybody works there.
func (c checkout) additionMark(dir string) string {
	return filepath.Join(c.commonDir, "mam", fmt.Sprintf("adding-%.8x", sha256.Sum256([]byte(dir))))
}

// dropHalfMade removes the worktree in dir if git was killed while it added that one. Its missing files would otherwise
// pass for uncommitted deletions. git keeps a worktree locked until it is whole, and may fail on one that is not.
func (c checkout) dropHalfMade(dir string) error {
	if !exists(c.additionMark(dir)) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(c.commonDir, "worktrees"))
	for _, entry := range entries {
		own := filepath.Join(c.commonDir, "worktrees", entry.Name())
		reason, _ := os.ReadFile(filepath.Join(own, "locked"))
		link, _ := os.ReadFile(filepath.Join(own, "gitdir"))
		target := filepath.Dir(strings.TrimSuffix(string(link), "\n"))
		if !filepath.IsAbs(target) {
			target = filepath.Join(own, target)
		}
		if string(reason) != "initializing\n" || target != dir {
			continue
		}
		if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(own)); err != nil {
			return err
		}
	}
	return os.Remove(c.additionMark(dir))
}

func additionArgs(ctx context.Context, g git, branch, dir string) ([]string, error) {
	remote, err := g.run(ctx, "for-each-ref", "--format=%(refname)", "refs/remotes/*/"+branch)
	if err != nil {
		return nil, err
	}
	onRemote := slices.ContainsFunc(strings.Fields(remote), func(ref string) bool {
		return strings.HasSuffix(ref, "/"+branch)
	})
	if tip, err := g.resolve(ctx, "refs/heads/"+branch); tip != "" || onRemote || err != nil {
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
		err = fmt.Errorf("%s holds something other than this repository's branch %s; "+
			"move it away, or choose another branch", dir, branch)
	}
	return err
}

// submodulePatience is how long FillSubmodules waits for their remotes.
const submodulePatience = 10 * time.Minute

// FillSubmodules checks out in a new worktree the submodules that root has checked out. git leaves them empty.
// The worktree can be used without them, so the error is a note that says how to fill them.
func FillSubmodules(ctx context.Context, root, dir string) error {
	if !exists(filepath.Join(dir, ".gitmodules")) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, submodulePatience)
	defer cancel()
	listing, err := gitIn(dir).command("ls-files", "-z", "-v", "--stage").Output(ctx)
	var wanted, unused []string
	for _, line := range splitAtNUL(listing) {
		switch e := parseEntry(line); {
		case e.Mode != submoduleMode || isRepository(filepath.Join(dir, e.path)):
		case isRepository(filepath.Join(root, e.path)):
			wanted = append(wanted, ":(literal)"+e.path)
		default:
			unused = append(unused, e.path)
		}
	}
	update := []string{"submodule", "update", "--init", "--recursive"}
	if len(wanted) > 0 {
		_, err = gitIn(dir).run(ctx, slices.Concat(update, []string{"--"}, wanted)...)
	}
	remedy := text.ShellCommand(append([]string{"git", "-C", dir}, update...)...)
	if err != nil {
		return fmt.Errorf("the worktree's submodules are empty (%s); fill them with `%s`",
			text.Line(err.Error(), 300), remedy)
	}
	if len(unused) > 0 {
		return fmt.Errorf("the worktree's submodules %s are empty; fill them with `%s`", NameFiles(unused), remedy)
	}
	return nil
}

// RemoveWorktree undoes AddWorktree. It refuses a worktree with uncommitted work, and keeps the branch.
func RemoveWorktree(ctx context.Context, root, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	args := []string{"-c", "status.showUntrackedFiles=normal", "worktree", "remove", dir}
	// git removes a worktree with submodules only by force, because their repositories go with it.
	if exists(filepath.Join(dir, ".gitmodules")) && holdsNoWork(ctx, dir) {
		args = append(args, "--force")
	}
	_, err = gitIn(root).run(ctx, args...)
	return err
}

// IgnoredFiles lists those ignored files of a working tree that were last written, copied or moved at a wanted time.
func IgnoredFiles(ctx context.Context, dir string, wanted func(time.Time) bool) ([]string, error) {
	listing, err := gitIn(dir).command("ls-files", "-z", "--others", "--ignored", "--exclude-standard").Output(ctx)
	return slices.DeleteFunc(splitAtNUL(listing), func(file string) bool {
		changed, found := changeTime(filepath.Join(dir, file))
		return !found || !wanted(changed)
	}), err
}

// holdsNoWork reports whether a worktree is clean, and its submodules have no commit that their remotes lack.
func holdsNoWork(ctx context.Context, dir string) bool {
	for _, args := range [][]string{
		{"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none"},
		{"submodule", "--quiet", "foreach", "--recursive", "git rev-list -1 --all --not --remotes --tags"},
	} {
		if out, err := gitIn(dir).run(ctx, args...); err != nil || out != "" {
			return false
		}
	}
	return true
}
