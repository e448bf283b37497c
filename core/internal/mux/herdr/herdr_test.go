//go:build slow

package herdr_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/herdr"
	"multi-agent-mux/core/internal/mux/muxtest"
	"multi-agent-mux/tests/herdrstandin"
)

type object = herdrstandin.Object

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "herdr" {
		herdrstandin.Main()
	}
	self, _ := os.Executable()
	bin, err := os.MkdirTemp("", "bin")
	if err != nil || os.Symlink(self, filepath.Join(bin, "herdr")) != nil ||
		os.Setenv("PATH", bin+":/usr/bin:/bin") != nil {
		panic("cannot put herdr on PATH")
	}
	defer func() { _ = os.RemoveAll(bin) }()
	m.Run()
}

// private is a server of the test's own, with a person's hands on it.
type private struct {
	muxtest.Fixture
	person herdrstandin.Server
}

func newPrivate(t *testing.T) private {
	// t.TempDir would be too long for a socket's path.
	home, err := os.MkdirTemp("/tmp", "mam")
	assert.NilError(t, err)
	t.Cleanup(func() { assert.Check(t, os.RemoveAll(home)) })
	site := herdrstandin.Site{T: t, Dir: home}
	site.Prepare()
	person := site.Server("test")
	t.Cleanup(person.Stop)
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "SHELL=/bin/sh", "GORACE=atexit_sleep_ms=0"}
	server := herdr.Backend{}.Connect(mux.Address{Name: "test", Socket: person.Socket})
	return private{
		muxtest.Fixture{Server: server, Env: append(env, site.Env()...), Stop: person.Stop, PID: person.PID}, person,
	}
}

func parallel(t *testing.T) private {
	t.Parallel()
	return newPrivate(t)
}

func TestContract(t *testing.T) {
	t.Parallel()
	muxtest.Run(t, func(t *testing.T) muxtest.Fixture { return newPrivate(t).Fixture })
}

func TestLongHungServer(t *testing.T) { muxtest.HungServer(t, parallel(t).Fixture) }

func TestAgentsAreListedByName(t *testing.T) {
	p := parallel(t)
	long := strings.Repeat("very-long-", 5)
	names := []string{"rev", "rev", "Rev", "검토자", "구현자", "1st", long + "a-reviewer", "b" + long + "a-reviewer"}
	for _, name := range names {
		spec := p.Spec(t, name, "exec cat")
		spec.AgentKind = "custom"
		p.MustOpen(t, spec)
	}
	agents, seen := p.person.Snapshot().Agents, map[string]bool{}
	assert.Assert(t, cmp.Len(agents, len(names)))
	for i, agent := range agents {
		assert.Equal(t, agent.DisplayAgent, names[i])
		assert.Assert(t, cmp.Regexp(regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`), agent.Name))
		seen[agent.Name] = true
	}
	assert.Equal(t, len(seen), len(names))
	assert.Equal(t, agents[0].Name, "rev")
	assert.Assert(t, cmp.Contains(agents[6].Name, "a-reviewer"))
}

func TestOneWorkspacePerLabelAndNoSpareShell(t *testing.T) {
	p := parallel(t)
	var group errgroup.Group
	for i := range 6 {
		spec := p.Spec(t, fmt.Sprint("agent-", i), "exec cat")
		// herdr would take a number for a position if the label were passed as a workspace ID.
		spec.Label = []string{"1", "우리 팀"}[i%2]
		group.Go(func() error {
			_, err := p.Open(t.Context(), spec)
			return err
		})
	}
	assert.NilError(t, group.Wait())
	found := p.person.Snapshot()
	assert.Assert(t, cmp.Len(found.Panes, 6))
	assert.Assert(t, cmp.Len(found.Workspaces, 2))
	assert.Equal(t, min(found.Workspaces[0].Label, found.Workspaces[1].Label), "1")
	assert.Equal(t, max(found.Workspaces[0].Label, found.Workspaces[1].Label), "우리 팀")
}

func TestMissingFolderIsNotReplacedByHome(t *testing.T) {
	p := parallel(t)
	spec := p.Spec(t, "agent", "exec cat")
	spec.Dir = filepath.Join(spec.Dir, "missing")
	_, err := p.Open(t.Context(), spec)
	assert.ErrorContains(t, err, "not a folder")
}

func TestPasteCannotEndItself(t *testing.T) {
	p := parallel(t)
	agent := p.Record(t, "agent")
	assert.NilError(t, p.Send(t.Context(), agent.Pane, "a\x1b[201~\rb"))
	agent.Got(t, muxtest.Pasted("a[201~b"))
}

func TestNothingRunsInAPaneWhoseProgramWasInterrupted(t *testing.T) {
	p := parallel(t)
	spec := p.Spec(t, "agent", "echo last words; exec cat")
	pane := p.MustOpen(t, spec)
	p.Shows(t, pane, "last words")
	assert.NilError(t, p.Send(t.Context(), pane, "", mux.CtrlC))
	muxtest.Eventually(t, func(poll.LogT) poll.Result {
		return poll.Compare(cmp.ErrorIs(p.Send(t.Context(), pane, ""), mux.ErrPaneGone))
	})
	p.person.Call("pane.send_input",
		object{"pane_id": pane.ID, "text": "touch ran", "keys": []string{"enter", "ctrl+c", "ctrl+d"}})
	// Opening another pane gives a shell the time to act on what was typed.
	p.Record(t, "later")
	assert.Assert(t, !strings.Contains(p.Shows(t, pane, "last words").Text(), "touch"))
	_, err := os.Stat(filepath.Join(spec.Dir, "ran"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestMovedPaneIsStillReached(t *testing.T) {
	p := parallel(t)
	p.Record(t, "other")
	agent := p.Record(t, "agent")
	p.person.Call("pane.move", object{"pane_id": agent.ID, "destination": object{"type": "new_workspace"}})
	panes, err := p.Panes(t.Context())
	assert.NilError(t, err)
	assert.Assert(t, cmp.Contains(panes, agent.Pane))
	assert.NilError(t, p.Send(t.Context(), agent.Pane, "own"))
	agent.Got(t, muxtest.Pasted("own"))
	assert.NilError(t, p.Close(t.Context(), agent.Pane))
	assert.Assert(t, cmp.Len(p.person.Snapshot().Panes, 1))
}

func TestServerStartsAtItsSocketInAnotherEnvironment(t *testing.T) {
	p := parallel(t)
	p.Env = append(slices.Clone(p.Env), "XDG_CONFIG_HOME="+t.TempDir(), "HERDR_SOCKET_PATH=/nowhere",
		"HERDR_PANE_ID=w9:p9")
	t.Cleanup(p.Stop)
	p.Shows(t, p.MustOpen(t, p.Spec(t, "agent", `echo "$HERDR_SOCKET_PATH."; exec cat`)), p.person.Socket+".")
}

func TestServerThatCannotStartSaysWhy(t *testing.T) {
	p := parallel(t)
	p.Env = append(slices.Clone(p.Env), "HERDR_SCHEMA=/no/such/schema")
	_, err := p.Open(t.Context(), p.Spec(t, "agent", "exec cat"))
	assert.ErrorContains(t, err, "did not start")
	assert.ErrorContains(t, err, "/no/such/schema")
}

func TestOldServerIsRefused(t *testing.T) {
	p := parallel(t)
	p.Env = append(slices.Clone(p.Env), herdrstandin.ProtocolVariable+"=19")
	_, err := p.Open(t.Context(), p.Spec(t, "agent", "exec cat"))
	assert.ErrorContains(t, err, "too old")
	_, err = p.Panes(t.Context())
	assert.ErrorContains(t, err, "install herdr 0.8.2 or later")
	assert.Assert(t, cmp.Len(p.person.Snapshot().Panes, 0))
}

func TestOnlyWorkThatEndsIsATurn(t *testing.T) {
	p := parallel(t)
	// Each line is a title. A spinner in it is how herdr knows that this kind is at work.
	spec := p.Spec(t, "agent", `while read -r title; do clear; echo "$title"; printf '\033]2;%s\007' "$title"; done`)
	spec.AgentKind = "claude"
	pane := p.MustOpen(t, spec)
	become := func(title string, status ...string) {
		assert.NilError(t, p.Send(t.Context(), pane, title, mux.Enter))
		p.person.Call("agent.wait", object{"target": pane.ID, "until": status})
	}
	wait := func() <-chan error {
		ended := make(chan error, 1)
		go func() { ended <- p.Server.(mux.TurnWaiter).WaitTurn(t.Context(), pane) }()
		return ended
	}
	staysOpen := func(ended <-chan error) {
		t.Helper()
		select {
		case err := <-ended:
			t.Fatalf("the wait ended early, with %v", err)
		case <-time.After(time.Second):
		}
	}
	become("at rest", "idle", "done")
	assert.Equal(t, p.person.Snapshot().Agents[0].Name, "agent", "detection keeps the name")

	ended := wait()
	become("a screen that nobody knows", "idle", "done")
	staysOpen(ended)
	become("◐ working", "working")
	staysOpen(ended)
	become("at rest", "idle", "done")
	assert.NilError(t, <-ended)

	become("◐ working", "working")
	ended = wait()
	staysOpen(ended)
	assert.NilError(t, p.Send(t.Context(), pane, "", mux.CtrlD))
	assert.ErrorIs(t, <-ended, mux.ErrPaneGone)
}

func TestWaitEndsWithItsContextAndWithTheServer(t *testing.T) {
	p := parallel(t)
	pane, waiter := p.Record(t, "agent").Pane, p.Server.(mux.TurnWaiter)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, waiter.WaitTurn(ctx, pane), context.DeadlineExceeded)
	ended := make(chan error, 1)
	go func() { ended <- waiter.WaitTurn(t.Context(), pane) }()
	p.Record(t, "other")
	p.person.Crash()
	assert.ErrorContains(t, <-ended, "herdr server test")
	_, err := p.Panes(t.Context())
	assert.ErrorIs(t, err, mux.ErrNoServer)
}
