//go:build slow

package herdr_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/mux"
)

// The back end is built around these. Run with HERDR_BIN and without, they hold the stand-in to what herdr does.
func TestServerHasTheTrapsThatTheBackEndAvoids(t *testing.T) {
	p := parallel(t)
	spec := p.Spec(t, "agent", "stty size; exec cat")
	spec.AgentKind = "claude"
	pane := p.MustOpen(t, spec)
	p.Shows(t, pane, "39 94")

	// An unknown screen is idle, and that state, however old, ends a wait.
	p.person.Call("agent.wait", object{"target": pane.ID, "until": []string{"idle", "done"}})
	p.person.Call("agent.wait", object{"target": pane.ID, "timeout_ms": 30_000})

	// A half-close cancels a wait without a word.
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: p.person.Socket})
	assert.NilError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, `{"id":"test","method":"agent.wait","params":{"target":%q,"until":["working"]}}`+"\n",
		pane.ID)
	assert.NilError(t, err)
	assert.NilError(t, conn.CloseWrite())
	reply, err := io.ReadAll(conn)
	assert.NilError(t, err)
	assert.Equal(t, string(reply), "")

	// Labels repeat, and a missing folder becomes the home folder.
	twin := p.person.Call("workspace.create", object{"label": spec.Label, "cwd": spec.Dir + "/missing"}).RootPane
	assert.Assert(t, twin.Cwd != "" && twin.Cwd != spec.Dir+"/missing", twin.Cwd)
	assert.Assert(t, cmp.Len(p.person.Snapshot().Workspaces, 2))

	// A workspace goes with its last pane.
	assert.NilError(t, p.Close(t.Context(), mux.Pane{ID: twin.ID, Mark: twin.TerminalID}))
	assert.Assert(t, cmp.Len(p.person.Snapshot().Workspaces, 1))

	// A restart keeps a pane's ID and label, but neither its mark nor the agent's name.
	p.Stop()
	assert.NilError(t, p.Server.(mux.Restorer).Start(t.Context(), p.Env))
	restored := p.person.Snapshot()
	assert.Equal(t, restored.Panes[0].ID+" "+restored.Panes[0].Label, pane.ID+" agent")
	assert.Assert(t, restored.Panes[0].TerminalID != pane.Mark)
	assert.Assert(t, cmp.Len(restored.Agents, 0))

	// A crash leaves the socket file.
	p.person.Crash()
	_, err = os.Stat(p.person.Socket)
	assert.NilError(t, err)
}

func TestClosingTheLastPaneSparesTheUsersWorktrees(t *testing.T) {
	if os.Getenv("HERDR_BIN") == "" {
		t.Skip("the stand-in has no worktrees; set HERDR_BIN")
	}
	p := parallel(t)
	spec := p.Spec(t, "agent", "exec cat")
	git := exec.Command("sh", "-c",
		"git init -q && git -c user.name=test -c user.email=test@example.invalid commit -q --allow-empty -m Start")
	git.Dir, git.Env = spec.Dir, p.Env
	assert.NilError(t, git.Run())
	pane := p.MustOpen(t, spec)
	p.person.Call("worktree.create", object{"workspace_id": p.person.Snapshot().Panes[0].WorkspaceID, "branch": "side"})

	assert.NilError(t, p.Close(t.Context(), pane))
	_, err := p.Read(t.Context(), pane)
	assert.ErrorIs(t, err, mux.ErrPaneGone)
	assert.Assert(t, cmp.Len(p.person.Snapshot().Workspaces, 2))
}
