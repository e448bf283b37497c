package changes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// checkout is where git keeps the parts of one working tree. The paths are absolute.
type checkout struct {
	top, index, objects, hooks string
	// gitDir belongs to this working tree alone. commonDir is shared with the repository's other worktrees.
	gitDir, commonDir string
	// hashName is sha1 or sha256.
	hashName string
	// prefix leads from top to the folder that was asked about. It is empty, or ends in a slash.
	prefix string
}

func locate(ctx context.Context, dir string) (checkout, error) {
	out, err := gitIn(dir).run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel",
		"--git-path", "index", "--git-path", "objects", "--git-path", "hooks", "--git-dir", "--git-common-dir",
		"--show-object-format", "--show-prefix")
	if err != nil && strings.Contains(err.Error(), "not a git repository (or any") {
		return checkout{}, fmt.Errorf("%s is not a git repository; run `git init` there", dir)
	} else if err != nil {
		return checkout{}, fmt.Errorf("cannot use %s as a git working tree: %w", dir, err)
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 8 {
		return checkout{}, fmt.Errorf(
			"cannot locate the repository of %q; it takes git 2.31 or later, and a path without line breaks", dir)
	}
	return checkout{
		top: lines[0], index: lines[1], objects: lines[2], hooks: lines[3], gitDir: lines[4], commonDir: lines[5],
		hashName: lines[6], prefix: lines[7],
	}, nil
}

// locateNested finds the submodule or other repository that lies at path in this one.
func (c checkout) locateNested(ctx context.Context, path string) (checkout, error) {
	dir := filepath.Join(c.top, path)
	inner, err := locate(ctx, dir)
	if err == nil && (inner.top != dir || inner.hashName != c.hashName) {
		err = fmt.Errorf(
			"the repository in %s is damaged, or uses another hash function; repair, move or ignore it", dir)
	}
	return inner, err
}

// refuseIgnored catches a project that merely lies below a repository, such as one of dotfiles, which ignores it.
func (c checkout) refuseIgnored(ctx context.Context) error {
	if c.prefix == "" {
		return nil
	}
	_, ignored, err := gitIn(c.top).ask(ctx, "check-ignore", "--quiet", "./"+strings.TrimSuffix(c.prefix, "/"))
	if ignored {
		return fmt.Errorf(
			"%s is ignored by the git repository in %s, so no change in it would be seen; run `git init` there",
			filepath.Join(c.top, c.prefix), c.top)
	}
	return err
}

// emptyTree is the ID of the tree with no files, which git knows without storing it.
func (c checkout) emptyTree() string {
	sum := newHash(c.hashName)
	sum.Write([]byte("tree 0\x00"))
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// unfinishedOperation names the git command that has stopped halfway in this working tree, if one has.
func (c checkout) unfinishedOperation() string {
	for _, sign := range []struct{ file, command string }{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(filepath.Join(c.gitDir, sign.file)) {
			return sign.command
		}
	}
	return ""
}

// Check returns git's version, if snapshots can be taken in dir. It changes nothing.
func Check(ctx context.Context, dir string) (version string, err error) {
	if version, err = gitIn(dir).run(ctx, "--version"); err != nil {
		return "", err
	}
	found, err := locate(ctx, dir)
	if err != nil {
		return "", err
	}
	return version, found.refuseIgnored(ctx)
}

// TopOf returns the top of the working tree that holds dir, or dir if there is none. It runs no git process.
func TopOf(dir string) string {
	for top := dir; filepath.Dir(top) != top; top = filepath.Dir(top) {
		if isRepository(top) {
			return top
		}
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRepository(dir string) bool { return exists(filepath.Join(dir, ".git")) }
