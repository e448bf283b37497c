package registry

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/workspace"
)

// original is a root with one agent in a worktree, whose registry does not yet say where it was written.
func original(t *testing.T) workspace.Root {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	parent, err := workspace.RealDir(t.TempDir())
	assert.NilError(t, err)
	root := workspace.Root{Dir: parent + "/proj"}
	assert.NilError(t, root.Prepare())
	content := fmt.Sprintf(`orchestrator_uuids: [mine]
sessions:
- {name: a, status: running, instance: first, pane: {cwd: %s}, settings: {writable: [%s/cache, %[2]s-two]}}
`, root.Worktree("side"), root.Dir)
	assert.NilError(t, os.WriteFile(root.Registry(), []byte(content), 0o600))
	return root
}

func TestStateBelongsToOneFolder(t *testing.T) {
	for _, test := range []struct {
		commands string
		// Only the registries that say where they were written can tell every case.
		needsPlace, moved bool
	}{
		{commands: "cp -a proj here"},
		{commands: "mv proj here", moved: true},
		{commands: "cp -a proj here && rm -r proj", moved: true},
		{commands: "mv proj here && ln -s here proj", moved: true},
		{commands: "mv proj here && mkdir proj", needsPlace: true, moved: true},
		{commands: "cp -a proj here && rm -r proj/.mam", needsPlace: true},
	} {
		for _, hasPlace := range []bool{true, test.needsPlace} {
			t.Run(fmt.Sprint(test.commands, " ", hasPlace), func(t *testing.T) {
				root := original(t)
				if hasPlace {
					assert.NilError(t, Update(t.Context(), root, func(*Registry) error { return nil }))
				} else {
					assert.NilError(t, os.MkdirAll(root.TrustRecord(), 0o700))
				}
				shell := exec.Command("sh", "-c", test.commands)
				shell.Dir = filepath.Dir(root.Dir)
				assert.NilError(t, shell.Run())
				here := workspace.Root{Dir: shell.Dir + "/here"}

				rows, err := Load(here)

				assert.NilError(t, err)
				assert.DeepEqual(t, rows.Origin, &workspace.Origin{Dir: root.Dir, Moved: test.moved})
				assert.Assert(t, rows.IsProtected("mine") && !rows.WasUsedIn(root))
				assert.Equal(t, len(rows.Sessions) == 1, test.moved)
				for _, row := range rows.Sessions {
					assert.Assert(t, row.Pane.Cwd == here.Worktree("side") && row.Displaced == RootMoved, row)
					assert.DeepEqual(t, row.Settings.Writable, []string{here.Dir + "/cache", root.Dir + "-two"})
				}
			})
		}
	}
}

func TestAgentOfAnotherFolderDoesNotMakeTheRootACopy(t *testing.T) {
	root := original(t)
	for _, folder := range []string{t.TempDir(), root.Dir + "-deleted"} {
		content := "sessions: [{name: a, status: stopped, instance: first, pane: {cwd: " + folder + "}}]"
		assert.NilError(t, os.WriteFile(root.Registry(), []byte(content), 0o600))
		rows, err := Load(root)
		assert.NilError(t, err)
		assert.Assert(t, rows.Origin == nil && rows.Find("a").Pane.Cwd == folder)
	}
}
