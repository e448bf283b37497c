package install

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"gotest.tools/v3/assert"
)

const (
	oneSkill  = skillsDir + "/multi-agent-mux-one/SKILL.md"
	oneScript = skillsDir + "/multi-agent-mux-one/scripts/run.sh"
)

// sampleRelease has a skill that every version has, and one that only this version has.
func sampleRelease(t *testing.T, version string) Release {
	t.Helper()
	executable := filepath.Join(t.TempDir(), "mam")
	write(t, executable, "mam "+version)
	source := Source{Location: "/releases"}
	return Release{Version: version, Executable: executable, Source: source, Skills: fstest.MapFS{
		"lib.sh":                                      {Data: []byte("# lib " + version)},
		"multi-agent-mux-one/SKILL.md":                {Data: []byte("one " + version)},
		"multi-agent-mux-one/scripts/run.sh":          {Data: []byte("#!/bin/sh\n# " + version)},
		"multi-agent-mux-v" + version + "/a/SKILL.md": {Data: []byte("only " + version)},
	}}
}

func idle() error { return nil }

func mustInstall(t *testing.T, root string, release Release) Result {
	t.Helper()
	result, err := Install(t.Context(), root, release, idle)
	assert.NilError(t, err)
	return result
}

func mustRemove(t *testing.T, root string) Result {
	t.Helper()
	result, err := Remove(t.Context(), root, false)
	assert.NilError(t, err)
	return result
}

func write(t *testing.T, path, content string) {
	t.Helper()
	assert.NilError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	assert.NilError(t, os.WriteFile(path, []byte(content), 0o644))
}

func link(t *testing.T, target, path string) {
	t.Helper()
	assert.NilError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	assert.NilError(t, os.Symlink(target, path))
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	assert.NilError(t, err)
	return string(data)
}

// contents maps everything below root to its mode and its bytes or target.
func contents(t *testing.T, root string) map[string]string {
	t.Helper()
	found := map[string]string{}
	assert.NilError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, e fs.DirEntry, err error) error {
		assert.NilError(t, err)
		info, err := e.Info()
		assert.NilError(t, err)
		found[name] = info.Mode().String() + " "
		if target, err := os.Readlink(filepath.Join(root, name)); err == nil {
			found[name] += target
		} else if !e.IsDir() {
			found[name] += read(t, filepath.Join(root, name))
		}
		return nil
	}))
	return found
}
