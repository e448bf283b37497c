package changes

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func TestASwitchJustAfterALookDoesNotMakeAnAgentsCommitTheUsers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh := func(script string) {
		command := exec.Command("sh", "-ec", `git() { command git -c user.name=a -c user.email=a@b "$@"; }; `+script)
		command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := command.CombinedOutput()
		assert.NilError(t, err, "%s", out)
	}
	sh("git init -q; git commit -q --allow-empty -m Start")
	repo, err := Open(t.Context(), dir, filepath.Join(t.TempDir(), "state"), nil)
	assert.NilError(t, err)
	before, err := repo.see(t.Context())
	assert.NilError(t, err)
	sh("echo edit >a.txt; git add a.txt; export " + AgentVariable + "; git commit -qm Edit")
	after, err := repo.see(t.Context())
	assert.NilError(t, err)
	sh("git switch -qc topic")

	found, err := repo.readHistory(t.Context(), before.mark, after.mark, CreatorWorking)
	assert.NilError(t, err)
	assert.Equal(t, len(found.outside), 0)
	assert.Equal(t, len(found.commits), 1)
	assert.Assert(t, found.commits[0].ByAgent)
}
