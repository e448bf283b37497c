package rig

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// An install writes, hashes and flushes the whole binary, which costs more than many a test. So it runs once for each
// build, in a template, and a world gets a copy of that repository with a hard link to its binary.

// installedBinary is shared between worlds, so Write replaces it and never writes into it.
const installedBinary = ".mam/bin/mam"

var template struct {
	sync.Mutex
	dir string
}

// installFromTemplate leaves the repository as `mam install` and a commit would.
func (w *World) installFromTemplate() {
	w.T.Helper()
	from := w.template()
	w.Must(fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == installedBinary && os.Link(filepath.Join(from, name), w.Path(name)) == nil {
			return err
		}
		return copyEntry(filepath.Join(from, name), w.Path(name), entry)
	}))
	w.Git("update-index", "--refresh") // Otherwise every snapshot would read each file again.
}

// template is the repository for this build of mam. The first world that needs it makes it.
func (w *World) template() string {
	template.Lock()
	defer template.Unlock()
	if template.dir != "" {
		return template.dir
	}
	dir := filepath.Join(filepath.Dir(w.Programs.Mam), "template")
	held, err := lockPath(filepath.Dir(dir))
	w.Must(err)
	defer held.Close()
	if !sameContent(w.Programs.Mam, filepath.Join(dir, installedBinary)) {
		draft := dir + ".new"
		w.Must(errors.Join(os.RemoveAll(dir), os.RemoveAll(draft), os.Mkdir(draft, 0o700)))
		w.beginRepo(draft, true)
		w.Command("git", "repack", "-adqn").In(draft).Run().OK()
		w.Must(os.RemoveAll(w.Home + "/.local")) // The user's record of that install is not this world's.
		w.Must(os.Rename(draft, dir))
	}
	template.dir = dir
	return dir
}

func sameContent(file, other string) bool {
	content, err := os.ReadFile(file)
	otherContent, otherErr := os.ReadFile(other)
	return err == nil && otherErr == nil && bytes.Equal(content, otherContent)
}

// copyEntry keeps the mode, which os.CopyFS would widen.
func copyEntry(from, to string, entry fs.DirEntry) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case entry.IsDir():
		return os.MkdirAll(to, info.Mode().Perm())
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	}
	content, err := os.ReadFile(from)
	if err == nil {
		err = os.WriteFile(to, content, info.Mode().Perm())
	}
	// Git reads a file again and again if it is no older than the index.
	return errors.Join(err, os.Chtimes(to, info.ModTime(), info.ModTime()))
}
