package codex

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
)

func argsFor(t *testing.T, settings registry.Settings) string {
	launch := agenttest.Launch(t, Kind(), settings)
	args, err := permissionArgs(t.Context(), launch)
	assert.NilError(t, err)
	return strings.ReplaceAll(strings.Join(args, " "), signature(launch.Instance), "SIGNATURE")
}

func TestFullPermissionsAndTheUsersOwnFlagsNeedNoProfile(t *testing.T) {
	const folders = "--add-dir /root/.mam/jobs --add-dir SIGNATURE"
	for want, settings := range map[string]registry.Settings{
		`-c approval_policy="never" -s danger-full-access ` + folders: {Permissions: registry.Full},

		folders: {Permissions: registry.ReadOnly, Args: []string{"--yolo"}},
		"":      {Permissions: registry.Workspace, Args: []string{"-s", "read-only", "-a", "on-request"}},
	} {
		assert.Check(t, cmp.Equal(argsFor(t, settings), want))
	}
}

func TestProfile(t *testing.T) {
	folder := t.TempDir() + `/a "b"`
	agenttest.Append(t, folder+"/file")
	args := argsFor(t, registry.Settings{
		Permissions: registry.ReadOnly, Writable: []string{folder}, Network: registry.Network{"pypi.org"},
	})
	for _, want := range []string{
		`default_permissions="mam-"`, `/a \"b\""={"."="write"}`, `domains={"pypi.org"="allow"}`, "network_proxy=true",
	} {
		assert.Check(t, cmp.Contains(args, want))
	}
}
