//go:build slow

package changes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/changes"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"HOME": "/nonexistent", "XDG_CONFIG_HOME": "/nonexistent", "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_ALLOW_PROTOCOL": "file", "GIT_AUTHOR_NAME": "t", "GIT_AUTHOR_EMAIL": "t@example.com",
		"GIT_COMMITTER_NAME": "t", "GIT_COMMITTER_EMAIL": "t@example.com",
	} {
		_ = os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// project is a repository at an awkward path, with an empty folder beside it for whatever else a test needs.
type project struct {
	testing.TB
	dir string
}

const (
	committed = "git init -q -b main; mkdir src; echo one >a; echo one >src/b; git add .; git commit -qm one\n"
	submodule = "git init -q ../lib; (cd ../lib; echo one >c; git add .; git commit -qm one)\n" +
		"git submodule -q add ../lib sub; git commit -qm sub\n"
)

func newProject(t testing.TB, script string) project {
	p := project{t, filepath.Join(t.TempDir(), `it's "가": a repo`)}
	assert.NilError(t, os.Mkdir(p.dir, 0o700))
	p.sh(script)
	return p
}

func (p project) in(folder string) project { return project{p.TB, filepath.Join(p.dir, folder)} }

func (p project) sh(script string) string {
	p.Helper()
	out, err := proc.Shell("set -e\n"+script, p.dir).Output(p.Context())
	assert.NilError(p, err)
	return out
}

func (p project) open(exclude ...string) *changes.Repo {
	p.Helper()
	repo, err := changes.Open(p.Context(), p.dir, filepath.Join(p.dir, ".mam", "snapshots"), exclude)
	assert.NilError(p, err)
	return repo
}

func (p project) snapshot(repo *changes.Repo) string {
	p.Helper()
	tree, err := repo.Snapshot(p.Context())
	assert.NilError(p, err)
	return tree
}

func (p project) files(repo *changes.Repo, from, to string) string {
	p.Helper()
	files, err := repo.Files(p.Context(), from, to)
	assert.NilError(p, err)
	return strings.Join(files, " ")
}

func (p project) diff(repo *changes.Repo, from, to string) string {
	p.Helper()
	file := filepath.Join(p.TempDir(), "changes.diff")
	assert.NilError(p, repo.SaveDiff(p.Context(), from, to, file))
	patch, err := os.ReadFile(file)
	assert.NilError(p, err)
	return string(patch)
}

// gitState sums up every file under .git.
func (p project) gitState() string {
	return p.sh("find .git -type f -exec cksum {} + | sort")
}
