package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// entry is a file or a symbolic link.
type entry struct {
	data []byte
	mode fs.FileMode
	link string
}

// stamp is how the manifest recognises an entry.
func (e *entry) stamp() string {
	if e.link != "" {
		return "link:" + e.link
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(e.data))
}

func (e *entry) equals(other *entry) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.link == other.link && e.mode&0o100 == other.mode&0o100 && bytes.Equal(e.data, other.data)
}

// read gives nil where nothing is.
func (t tree) read(name string) (*entry, error) {
	if err := t.checkNoDetour(name); err != nil {
		return nil, err
	}
	info, err := t.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w; %s must be a folder inside %s", err, path.Dir(name), t.Name())
	case info.Mode()&fs.ModeSymlink != 0:
		link, err := t.Readlink(name)
		return &entry{link: link}, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not MAM's; move it away", t.abs(name))
	}
	data, err := t.ReadFile(name)
	return &entry{data: data, mode: info.Mode().Perm()}, err
}

// create writes e at a name that is free, and flushes it so that a later rename cannot expose an empty file.
func (t tree) create(name string, e *entry) error {
	if err := t.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	if e.link != "" {
		return t.Symlink(e.link, name)
	}
	file, err := t.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.mode)
	if err != nil {
		return err
	}
	_, err = file.Write(e.data)
	return errors.Join(err, file.Sync(), file.Close())
}

// skillEntries lays skills out below skillsDir. An embedded file has no mode, so a #! line stands for it.
func skillEntries(skills fs.FS) (map[string]*entry, error) {
	entries := map[string]*entry{}
	return entries, fs.WalkDir(skills, ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		file := &entry{mode: 0o666}
		if file.data, err = fs.ReadFile(skills, name); bytes.HasPrefix(file.data, []byte("#!")) {
			file.mode = 0o777
		}
		entries[path.Join(skillsDir, name)] = file
		return err
	})
}

// linkEntries links each skill into linksDir, unless the user has made that the same folder as skillsDir.
func (t tree) linkEntries(skills fs.FS) (map[string]*entry, error) {
	if _, err := t.Stat(linksDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a folder inside the repository, so the skills are not linked into it",
			linksDir)
	}
	back, err := filepath.Rel(realPath(t.abs(linksDir)), realPath(t.abs(skillsDir)))
	if err != nil || back == "." {
		return nil, err
	}
	names, err := fs.Glob(skills, skillPrefix+"*")
	entries := map[string]*entry{}
	for _, name := range names {
		entries[path.Join(linksDir, name)] = &entry{link: path.Join(back, name)}
	}
	return entries, err
}

// realPath follows links as far as it can, also one whose target the install has yet to make.
func realPath(name string) string {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		return real
	}
	parent := realPath(filepath.Dir(name))
	if target, err := os.Readlink(name); err == nil && !strings.HasPrefix(target, "/") {
		return filepath.Join(parent, target)
	}
	return filepath.Join(parent, filepath.Base(name))
}
