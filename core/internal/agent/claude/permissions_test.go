package claude

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
)

func granted(t *testing.T, launch agent.Launch) permissions {
	t.Helper()
	granted, err := grant(t.Context(), launch)
	assert.NilError(t, err)
	return granted
}

func TestWithoutASandboxOnlyListedCommandsRun(t *testing.T) {
	for _, level := range []registry.Permissions{registry.ReadOnly, registry.Workspace} {
		settings := registry.Settings{Permissions: level, Allow: []string{"make && go vet"}}
		got := granted(t, agenttest.Launch(t, Kind(), settings))
		assert.Equal(t, got.mode, "dontAsk")
		assert.Equal(t, slices.Contains(got.deny, "Write"), level == registry.ReadOnly)
		assert.Assert(t, cmp.Contains(got.allow, "Bash(go vet *)"))
		assert.Assert(t, cmp.Contains(got.allow, "Bash('/my bin/mam' job done *)"))
		assert.Assert(t, !slices.Contains(got.allow, "Bash"))
		assert.Assert(t, !strings.Contains(fmt.Sprint(got.allow), "job *"), "`job submit --validate` runs any command")
	}
}

// The tests of the real CLI cannot show this, since their HOME lies in /tmp.
func TestTheTemporaryFolderIsWritableUnlessItHoldsHome(t *testing.T) {
	temporary, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	launch := agenttest.Launch(t, Kind(), registry.Settings{Permissions: registry.Workspace})
	launch.Env = []string{"TMPDIR=" + temporary}
	rule := "Edit(/" + temporary + "/**)"
	assert.Assert(t, cmp.Contains(granted(t, launch).allow, rule))

	launch.Settings.Home["HOME"] = temporary + "/home"
	assert.Assert(t, !slices.Contains(granted(t, launch).allow, rule))
}

func TestFullPermissions(t *testing.T) {
	var asUser, asRoot permissions
	asUser.allowEverything(false)
	asRoot.allowEverything(true)
	assert.Equal(t, asUser.mode, "bypassPermissions")
	assert.Assert(t, cmp.Contains(asUser.deny, "AskUserQuestion"))
	assert.Assert(t, cmp.Len(asRoot.warnings, 1))
}
