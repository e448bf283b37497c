package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/base/statefile"
)

// This file has the places that belong to the user, and to no repository.

// HomeFolder is the folder that one of the XDG variables names, or else the one called fallback in HOME.
func HomeFolder(variable, fallback string) string {
	if folder := os.Getenv(variable); filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join("/", os.Getenv("HOME"), fallback)
}

// UserStateFolder holds what MAM remembers outside the repositories.
func UserStateFolder() string {
	return filepath.Join(HomeFolder("XDG_STATE_HOME", ".local/state"), "multi-agent-mux")
}

// DefaultTeamFile is the team of each repository that has no team file of its own.
func DefaultTeamFile() string {
	return filepath.Join(HomeFolder("XDG_CONFIG_HOME", ".config"), "multi-agent-mux", "team.yaml")
}

// UserBinary is where a user install puts mam.
func UserBinary() string { return filepath.Join("/", os.Getenv("HOME"), ".local", "bin", "mam") }

// HasUserBinary reports whether there is a user install. A link in its place leads to some repository's install.
func HasUserBinary() bool {
	info, err := os.Lstat(UserBinary())
	return err == nil && info.Mode().IsRegular()
}

// RunsUserBinary reports whether this process is the user install's mam.
func RunsUserBinary() bool {
	self, _ := os.Executable()
	return HasUserBinary() && sameFile(self, UserBinary())
}

func sameFile(one, other string) bool {
	first, _ := os.Stat(one)
	second, _ := os.Stat(other)
	return os.SameFile(first, second)
}

const knownFolder = "repositories"

func (r Root) knownRecord() string { return r.UserState(knownFolder, "") }

func (r Root) isKnown() bool {
	_, err := os.Stat(r.knownRecord())
	return err == nil
}

// Remember adds the root to Known. It reports no error, because a command in a sandbox cannot write there.
func (r Root) Remember() {
	if !r.isKnown() && os.MkdirAll(filepath.Dir(r.knownRecord()), 0o700) == nil {
		_ = statefile.Write(r.knownRecord(), []byte(r.Dir))
	}
}

// Forget undoes Remember.
func (r Root) Forget() error { return os.RemoveAll(r.knownRecord()) }

// Known lists the roots in which the user has run MAM, by path. Some may have been moved or deleted since.
func Known() (roots []Root) {
	folder := filepath.Join(UserStateFolder(), knownFolder)
	entries, _ := os.ReadDir(folder)
	var dirs []string
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if dir, err := os.ReadFile(path); err == nil && (Root{string(dir)}).knownRecord() == path {
			dirs = append(dirs, string(dir))
		}
	}
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		roots = append(roots, Root{dir})
	}
	return roots
}

// Exists reports whether the root's folder is still there. A link that was left behind after a move does not count.
func (r Root) Exists() bool {
	resolved, err := RealDir(r.Dir)
	return err == nil && resolved == r.Dir
}
