package changes

import (
	"context"
	"fmt"
	"strings"
)

// Folders are where git keeps a working tree and its repository. All paths are absolute.
type Folders struct {
	// Top is the top of the working tree.
	Top string
	// Own holds the tree's index and HEAD, and Common what all worktrees share. In the main tree they are the same.
	Own, Common string
	// Hooks is the folder whose hooks git runs, which core.hooksPath may move.
	Hooks string
}

// FoldersOf finds the folders of the working tree that holds dir.
func FoldersOf(ctx context.Context, dir string) (Folders, error) {
	out, err := gitIn(dir).run(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks")
	if err != nil {
		return Folders{}, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 4 {
		return Folders{}, fmt.Errorf("cannot locate the repository of %q; its path must have no line break", dir)
	}
	return Folders{Top: lines[0], Own: lines[1], Common: lines[2], Hooks: lines[3]}, nil
}

// IgnoreFile is the file that core.excludesFile names for the repository in dir, or nothing.
func IgnoreFile(ctx context.Context, dir string) string {
	path, _ := gitIn(dir).run(ctx, "config", "--type=path", "core.excludesFile") // This fails where it is not set.
	return path
}
