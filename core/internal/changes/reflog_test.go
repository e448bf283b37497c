//go:build slow

package changes

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"
)

func TestNoMoveOfTheUsersHidesAnAgentsCommit(t *testing.T) {
	t.Parallel()
	const thereAndBack = "git switch -q side; git switch -q main"
	for format, option := range map[string]string{"files": "", "tables": "--ref-format=reftable"} {
		for name, c := range map[string]struct{ beforeLook, afterLook string }{
			"a new branch just after the look":     {afterLook: "git switch -qc topic"},
			"an old branch just after the look":    {afterLook: "git switch -q side"},
			"a renamed branch just after the look": {afterLook: "git branch -m main trunk"},
			"to the old commit and back":           {beforeLook: thereAndBack},
			"there and back, as entries expire":    {beforeLook: thereAndBack + "; git reflog expire HEAD"},
		} {
			t.Run(format+"/"+name, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				sh := func(script string) {
					command := exec.Command("sh", "-ec",
						`git() { command git -c user.name=a -c user.email=a@b "$@"; }; `+script)
					command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
					out, err := command.CombinedOutput()
					assert.NilError(t, err, "%s", out)
				}
				if option != "" && exec.Command("git", "init", option, t.TempDir()).Run() != nil {
					t.Skip("this git keeps no refs in tables")
				}
				sh("git init -q -b main " + option + `
					(export GIT_COMMITTER_DATE=2020-01-01T00:00:00Z; git commit -q --allow-empty -m Old)
					git commit -q --allow-empty -m Start; git branch side`)
				repo, err := Open(t.Context(), dir, filepath.Join(t.TempDir(), "state"), nil)
				assert.NilError(t, err)
				before, err := repo.see(t.Context())
				assert.NilError(t, err)
				sh("echo edit >a.txt; git add a.txt; export " + AgentVariable + "; git commit -qm Edit")
				sh(c.beforeLook)
				after, err := repo.see(t.Context())
				assert.NilError(t, err)
				sh(c.afterLook)

				found, err := repo.readHistory(t.Context(), before.mark, after.mark, CreatorWorking)
				assert.NilError(t, err)
				assert.Equal(t, len(found.outside), 0)
				assert.Equal(t, len(found.commits), 1)
				assert.Assert(t, found.commits[0].ByAgent)
			})
		}
	}
}
