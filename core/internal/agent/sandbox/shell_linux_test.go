//go:build slow

package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/registry"
)

// project makes a HOME with a key in it, and in that a repository with MAM's folder and a worktree.
func project(t *testing.T) (home, root string) {
	home = realPath(t.TempDir())
	root = filepath.Join(home, "my 'repo'")
	script := `mkdir -p .ssh "$1/.mam/jobs" "$1/.mam/agents/a" && echo key >.ssh/id && echo key >.netrc && cd "$1" &&
		git init -q && git config user.name n && git config user.email n@example.com && echo '*' >.mam/.gitignore &&
		git commit -q --allow-empty -m first && git worktree add -q .mam/worktrees/w && git config commit.gpgSign true`
	setup := exec.Command("sh", "-c", script, "sh", root)
	setup.Dir, setup.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	out, err := setup.CombinedOutput()
	assert.NilError(t, err, string(out))
	return home, root
}

// shell returns a function that reports whether a command line succeeds in the agent's sandbox.
func shell(t *testing.T, home, root, cwd string, settings registry.Settings) func(line string) (bool, string) {
	if err := Probe(t.Context()); err != nil {
		t.Skip(err)
	}
	settings.Home = map[string]string{"HOME": home}
	launch := agent.Launch{
		Instance: agent.Instance{
			Row:      registry.Row{Pane: registry.Pane{Cwd: cwd}, Settings: settings},
			StateDir: filepath.Join(root, ".mam/agents/a"),
		},
		Env:     []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "ROOT=" + root},
		JobsDir: filepath.Join(root, ".mam/jobs"),
	}
	policy, err := For(t.Context(), launch)
	assert.NilError(t, err)
	path, err := policy.WriteShell(launch.Instance)
	assert.NilError(t, err)
	return func(line string) (bool, string) {
		command := exec.Command(path, "-c", line)
		command.Dir, command.Env = cwd, launch.Env
		out, err := command.CombinedOutput()
		return err == nil, string(out)
	}
}

func expect(t *testing.T, run func(string) (bool, string), want bool, lines ...string) {
	t.Helper()
	for _, line := range lines {
		succeeded, out := run(line)
		assert.Check(t, succeeded == want, "%s: %s", line, out)
	}
}

func TestCreatorWorksOnlyInItsTree(t *testing.T) {
	home, root := project(t)
	for _, cwd := range []string{root, filepath.Join(root, ".mam/worktrees/w")} {
		run := shell(t, home, root, cwd, registry.Settings{Permissions: registry.Workspace})
		expect(t, run, true,
			"touch new && git add -A && git commit -m new", `touch "$ROOT/.mam/jobs/report" ~/.cache/x`, "rm $(mktemp)")
		expect(t, run, false,
			"touch ~/x", "cat ~/.ssh/id", "grep key ~/.netrc", "touch ~/.ssh/x", "git config a.b c", "mv .git gone",
			`touch "$ROOT/.git/hooks/x"`, `touch "$ROOT/.git/mam/x"`, `touch "$ROOT/.git/worktrees/w/mam/x"`,
			`touch "$ROOT/.git/info/exclude"`, `touch "$ROOT/.mam/agents/a/x"`, "umount ~/.ssh")
	}
}

func TestReviewerLeavesTheTreeAlone(t *testing.T) {
	home, root := project(t)
	run := shell(t, home, root, root, registry.Settings{Permissions: registry.ReadOnly})
	expect(t, run, true, "git status && git log | head", "touch ~/.cache/x", "rm $(mktemp)")
	expect(t, run, false, "touch x", "touch .git/x", "touch .mam/jobs/x", "touch ~/x", "cat ~/.ssh/id")
}

func TestServersOutsideAreOutOfReach(t *testing.T) {
	home, root := project(t)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NilError(t, err)
	defer server.Close()
	socket, err := net.Listen("unix", filepath.Join(home, "a b"))
	assert.NilError(t, err)
	defer socket.Close()
	connect := fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", server.Addr().(*net.TCPAddr).Port)

	closed := shell(t, home, root, root, registry.Settings{Permissions: registry.Workspace})
	expect(t, closed, false, connect, `test -S ~/"a b"`)
	open := shell(t, home, root, root, registry.Settings{Permissions: registry.Workspace, Network: []string{"*"}})
	expect(t, open, true, connect)
	expect(t, open, false, `test -S ~/"a b"`)
}

func TestReviewersOfTwoWorkingTreesShareNoCargoBuild(t *testing.T) {
	home, root := project(t)
	target := func(cwd string) string {
		run := shell(t, home, root, cwd, registry.Settings{Permissions: registry.ReadOnly})
		_, printed := run("echo $CARGO_TARGET_DIR")
		return printed
	}
	assert.Assert(t, target(root) != target(filepath.Join(root, ".mam/worktrees/w")))
}

func TestASocketThatGoesAway(t *testing.T) {
	home, root := project(t)
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		t.Skip(err)
	}
	bin := t.TempDir()
	script := "#!/bin/sh\ncase $* in */gone.sock*) rm \"$ROOT/gone.sock\";; esac\nexec " + bwrap + ` "$@"`
	assert.NilError(t, os.WriteFile(filepath.Join(bin, "bwrap"), []byte(script), 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	// The tree is read-only in the sandbox, so bubblewrap cannot make the socket's place again.
	listener, err := net.Listen("unix", filepath.Join(root, "gone.sock"))
	assert.NilError(t, err)
	defer listener.Close()
	run := shell(t, home, root, root, registry.Settings{Permissions: registry.ReadOnly, Writable: []string{bin}})

	// The command runs all the same, and its own failure is no reason to run it again.
	passed, printed := run("echo ran >>" + bin + "/log; exit 1")
	log, _ := os.ReadFile(filepath.Join(bin, "log"))
	assert.Assert(t, !passed && string(log) == "ran\n", printed)
}
