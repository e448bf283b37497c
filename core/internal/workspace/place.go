package workspace

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Place is where a control root was when its state was written.
type Place struct {
	Path  string `yaml:"path"`
	Inode uint64 `yaml:"inode"`
}

// Place is where the root is now.
func (r Root) Place() Place { return Place{r.Dir, Inode(r.Dir)} }

// Inode tells a folder from a later one at the same path. It is zero if nothing is there.
func Inode(dir string) uint64 {
	info, err := os.Stat(dir)
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

// Origin is another folder, from which a root's state has come.
type Origin struct {
	Dir string
	// Moved is false for a copy, whose original still owns the agents.
	Moved bool
}

// OriginOf returns nil if state that was written at a place is still there. In doubt it takes the root for a copy,
// because a copy touches no agent.
func (r Root) OriginOf(written Place) *Origin {
	if written.Path == "" || written.Path == r.Dir {
		return nil
	}
	there, err := os.Stat(written.Path)
	if err != nil {
		return &Origin{Dir: written.Path, Moved: os.IsNotExist(err)}
	}
	if here, err := os.Stat(r.Dir); err == nil && os.SameFile(here, there) {
		// The old path is a link that the user has left behind, or else the same folder in another mount.
		if resolved, _ := filepath.EvalSymlinks(written.Path); resolved == r.Dir {
			return &Origin{Dir: written.Path, Moved: true}
		}
		return nil
	}
	// A renamed folder keeps its inode, so a folder with another one at the old path is not the original.
	renamed := Inode(r.Dir) == written.Inode && Inode(written.Path) != written.Inode
	return &Origin{Dir: written.Path, Moved: renamed}
}

// Rebase gives a path in or below the folder from its place in the folder to. Any other path stays as it is.
func Rebase(path, from, to string) string {
	if rest, inside := strings.CutPrefix(path, from); inside && (rest == "" || rest[0] == '/') {
		return to + rest
	}
	return path
}

// UserState is this root's file in a folder of the user's own state. That lies outside the repository, so no clone
// brings the file along, `git clean` leaves it, and an agent that is kept to its workspace cannot write it.
func (r Root) UserState(folder, extension string) string {
	name := fmt.Sprintf("%.16x%s", sha256.Sum256([]byte(r.Dir)), extension)
	return filepath.Join(UserStateFolder(), folder, name)
}

// TrustRecord is the file that holds what the user has trusted in this root. It lies outside the repository, so
// that no clone brings one along, and no agent that is kept to its workspace can write one.
func (r Root) TrustRecord() string { return r.UserState("trust", ".json") }
