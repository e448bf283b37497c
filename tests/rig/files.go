package rig

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Path resolves a path against the repository. So do the other methods that take one.
func (w *World) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Repo, path)
}

// Write writes a file and its folders. One that starts with #! is executable.
func (w *World) Write(path, content string) {
	w.T.Helper()
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	w.Must(os.MkdirAll(filepath.Dir(w.Path(path)), 0o755))
	if filepath.Dir(w.Path(path)) == w.Bin || w.Path(path) == w.Path(installedBinary) { // These are links.
		_ = os.Remove(w.Path(path))
	}
	w.Must(os.WriteFile(w.Path(path), []byte(content), mode))
}

// Read reads a file that must exist.
func (w *World) Read(path string) string {
	w.T.Helper()
	data, err := os.ReadFile(w.Path(path))
	w.Must(err)
	return string(data)
}

// Exists does not follow a symbolic link.
func (w *World) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

// Git runs git in the repository, and returns its trimmed output.
func (w *World) Git(args ...string) string {
	w.T.Helper()
	return strings.TrimSpace(w.Command("git", args...).Run().OK().Stdout)
}

// Commit commits everything.
func (w *World) Commit(message string) {
	w.T.Helper()
	w.Git("add", "-A")
	w.Git("commit", "-q", "--allow-empty", "-m", message)
}

// Fingerprint maps each file of the repository to a hash, to show that a command changed nothing.
// It leaves out git's files, the installed binary and MAM's empty lock files.
func (w *World) Fingerprint() map[string]string {
	w.T.Helper()
	hashes := map[string]string{}
	w.Must(fs.WalkDir(os.DirFS(w.Repo), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.HasPrefix(path, ".git/") ||
			strings.HasPrefix(path, ".mam/bin/") {
			return err
		}
		if content := w.Read(path); content != "" || !strings.HasPrefix(path, ".mam/") {
			hashes[path] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(content)))
		}
		return nil
	}))
	return hashes
}
