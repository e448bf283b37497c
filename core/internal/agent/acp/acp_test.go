package acp

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
)

func cliNamed(name string) CLI {
	return named[slices.IndexFunc(named, func(c CLI) bool { return c.Name == name })]
}

func TestTheUsersArgumentsWin(t *testing.T) {
	gemini := cliNamed("gemini")
	launch := agenttest.Launch(t, gemini.Kind(), registry.Settings{
		Model: "ours", Trust: true, Args: []string{"-m", "theirs", "--approval-mode", "plan"},
	})
	assert.DeepEqual(t, gemini.argv(launch), []string{
		"gemini", "--acp", "--admin-policy=" + launch.StateDir + "/settings/mam.toml",
		"--include-directories=" + copiesDir(launch), "--skip-trust", "-m", "theirs", "--approval-mode", "plan",
	})
}

func TestTheWebToolsFollowTheNetwork(t *testing.T) {
	qwen := cliNamed("qwen")
	for _, network := range []registry.Network{nil, {registry.AnyHost}} {
		launch := agenttest.Launch(t, qwen.Kind(), registry.Settings{Permissions: registry.Workspace, Network: network})
		assert.NilError(t, qwen.writeSettings(launch))
		var settings struct{ Permissions struct{ Deny []string } }
		assert.NilError(t, json.Unmarshal([]byte(agenttest.Read(t, settingsFile(launch, ".json"))), &settings))
		assert.Check(t, cmp.Equal(slices.Contains(settings.Permissions.Deny, "web_fetch"), network.Closed()))
	}
}

func TestAnotherProgramOfTheSameNameIsNotInstalled(t *testing.T) {
	for version, installed := range map[string]bool{"goose version: v3.24.1": false, "1.21.0": true} {
		program := agenttest.Program(t, "echo "+version)
		t.Setenv("PATH", filepath.Dir(program))
		goose := cliNamed("goose").Kind()
		goose.Executable = filepath.Base(program)
		assert.Check(t, cmp.Equal(goose.OnPath(), installed), version)
	}
}
