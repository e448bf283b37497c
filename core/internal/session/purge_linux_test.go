package session

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// obeyFileModes takes from the test's thread the privileges with which root could delete any file. The thread is never
// unlocked, so it ends with the test.
func obeyFileModes(t *testing.T) {
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	assert.NilError(t, unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

func TestRolloutThatCannotBeDeletedLeavesTheRestOfThePurgeRunning(t *testing.T) {
	const earlier, current = "01a2ae49-42e9-7cc1-9378-6faa704e1fe4", "01a2ae4a-dade-7473-bca3-7554b3d63e53"
	home := t.TempDir()
	var files []string
	for day, id := range map[string]string{"24": earlier, "25": current} {
		files = append(files,
			home+"/sessions/2026/12/"+day+"/rollout-2026-12-"+day+"T17-41-11-"+id+".jsonl",
			home+"/tui-thread-reference-capabilities/"+id)
	}
	for _, file := range files {
		agenttest.Append(t, file, "{}")
	}
	stuck := agent.Glob(home, "sessions/2026/12/24/*")[0]
	assert.NilError(t, os.Chmod(filepath.Dir(stuck), 0o500))
	t.Cleanup(func() { _ = os.Chmod(filepath.Dir(stuck), 0o700) })

	root, err := workspace.At(t.TempDir())
	assert.NilError(t, err)
	assert.NilError(t, registry.Update(t.Context(), root, func(rows *registry.Registry) error {
		rows.Put(registry.Row{
			Name: "rev", Agent: "codex", Role: registry.Reviewer, Status: registry.Stopped, Instance: "i1",
			Mux: "tmux", Socket: home + "/socket", ConversationID: current, Earlier: []string{earlier},
			Settings: registry.Settings{Command: "false", Home: map[string]string{"HOME": home, "CODEX_HOME": home}},
		})
		return nil
	}))
	team := &Team{Root: root, Notef: t.Logf}
	a, err := team.Agent("rev")
	assert.NilError(t, err)

	obeyFileModes(t)
	err = team.purge(t.Context(), &a)
	assert.ErrorIs(t, err, agent.ErrLeftBehind)
	assert.ErrorContains(t, err, stuck)
	assert.DeepEqual(t, agent.Glob(home, "sessions/*/*/*/*", "tui-*/*"), []string{stuck})
	assert.Equal(t, a.Status, registry.Terminated)
}
