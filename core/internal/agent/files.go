package agent

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// HomeFolder is the folder that variable named at launch, or else the one called fallback in HOME.
func (in Instance) HomeFolder(variable, fallback string) string {
	atLaunch := func(name string) string {
		if value, recorded := in.Settings.Home[name]; recorded {
			return value
		}
		return os.Getenv(name)
	}
	return in.Abs(cmp.Or(atLaunch(variable), filepath.Join(cmp.Or(atLaunch("HOME"), os.Getenv("HOME")), fallback)))
}

// Abs reads a path as the CLI would, from its working folder.
func (in Instance) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(in.Pane.Cwd, path)
}

// Glob lists what the patterns match below dir. The name of dir is never taken for a pattern.
func Glob(dir string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, match := range matches {
			paths = append(paths, filepath.Join(dir, match))
		}
	}
	return paths
}

// ErrLeftBehind marks the error of a purge that has done all else, but could not delete a file.
var ErrLeftBehind = errors.New("a file could not be deleted")

// RemoveAll goes on after a path that cannot be removed, and reports each.
func RemoveAll(paths []string) error {
	var failures []error
	for _, path := range paths {
		failures = append(failures, os.RemoveAll(path))
	}
	return errors.Join(failures...)
}
