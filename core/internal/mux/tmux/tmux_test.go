//go:build slow

package tmux_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
	"gotest.tools/v3/poll"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/muxtest"
	"multi-agent-mux/core/internal/mux/tmux"
)

// private is a server of the test's own, with a person's hands on it.
type private struct {
	muxtest.Fixture
	home string
}

func newPrivate(t *testing.T) private {
	// t.TempDir would be too long for a socket's path.
	home, err := os.MkdirTemp("/tmp", "mam")
	assert.NilError(t, err)
	p := private{home: home}
	p.Server = tmux.Backend{}.Connect(mux.Address{Name: "test", Socket: filepath.Join(home, "test")})
	p.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LC_ALL=C"}
	p.PID = func() int {
		out, _ := p.tmux("display-message", "-p", "#{pid}")
		pid, _ := strconv.Atoi(out)
		return pid
	}
	p.Stop = func() {
		process, _ := proc.Identify(p.PID())
		_, _ = p.tmux("kill-server")
		muxtest.Eventually(t, func(poll.LogT) poll.Result { return poll.Compare(cmp.Equal(process.Alive(), false)) })
	}
	t.Cleanup(func() {
		p.Stop()
		assert.Check(t, os.RemoveAll(home))
	})
	return p
}

func (p private) tmux(args ...string) (string, error) {
	argv := append([]string{"tmux", "-S", filepath.Join(p.home, "test")}, args...)
	out, err := proc.Command{Argv: argv, Env: p.Env}.Output(context.Background())
	return strings.TrimSpace(out), err
}

func (p private) person(t *testing.T, args ...string) string {
	t.Helper()
	out, err := p.tmux(args...)
	assert.NilError(t, err)
	return out
}

func (p private) configure(t *testing.T, conf string) {
	assert.NilError(t, os.WriteFile(filepath.Join(p.home, ".tmux.conf"), []byte(conf), 0o600))
}

func TestContract(t *testing.T) {
	t.Parallel()
	muxtest.Run(t, func(t *testing.T) muxtest.Fixture { return newPrivate(t).Fixture })
}

func TestLongHungServer(t *testing.T) {
	t.Parallel()
	muxtest.HungServer(t, newPrivate(t).Fixture)
}

func TestUsersOwnServer(t *testing.T) {
	t.Parallel()
	p := newPrivate(t)
	p.configure(t, `
set -s exit-empty off
set -g destroy-unattached on
set -g base-index 5
set -g pane-base-index 3
set -g default-command false
set -g default-shell /bin/sh
set -g synchronize-panes on
set-hook -g after-new-session 'split-window cat ; new-window cat'
`)
	p.person(t, "start-server")
	agent := p.Record(t, "agent")
	assert.NilError(t, p.Send(t.Context(), agent.Pane, "line", mux.Enter))
	agent.Got(t, muxtest.Pasted("line")+"\r")
}

func TestOwnServerReadsNoConfigAndIsRoomy(t *testing.T) {
	t.Parallel()
	p := newPrivate(t)
	p.configure(t, "set -g base-index 5\n")
	agent := p.Record(t, "my.agent")
	assert.Equal(t, p.person(t, "display-message", "-p", "-t", agent.ID, "#S #I #{pane_width}"), "my_agent 0 200")
}

func TestPersonsHands(t *testing.T) {
	t.Parallel()
	p := newPrivate(t)
	agent := p.Record(t, "agent")
	split := p.person(t, "split-window", "-bP", "-F", "#{pane_id}", "-t", agent.ID, "cat")
	p.person(t, "set-buffer", "the person's own")
	want := ""
	for _, hands := range [][]string{
		{
			"set-option", "-p", "-t", agent.ID, "synchronize-panes", "on", ";", "set-option", "-w", "synchronize-panes",
			"on",
		},
		{"copy-mode", "-u", "-t", agent.ID},
		{"clock-mode", "-t", agent.ID},
		{"select-pane", "-d", "-t", agent.ID},
		{"rename-session", "-t", agent.ID, "renamed"},
		{"resize-window", "-t", agent.ID, "-x", "30", "-y", "10"},
	} {
		p.person(t, hands...)
		p.Shows(t, agent.Pane, "recording")
		assert.NilError(t, p.Send(t.Context(), agent.Pane, hands[0], mux.Enter))
		want += muxtest.Pasted(hands[0]) + "\r"
		agent.Got(t, want)
	}
	assert.ErrorIs(t, p.Send(t.Context(), mux.Pane{ID: split, Mark: agent.Mark}, "stray"), mux.ErrPaneGone)
	assert.Equal(t, p.person(t, "display-message", "-p", "-t", split, "#{cursor_x} #{cursor_y}"), "0 0")
	assert.Equal(t, p.person(t, "list-buffers", "-F", "#{buffer_sample}"), "the person's own")
}

func TestTextCannotEndItsPaste(t *testing.T) {
	t.Parallel()
	p := newPrivate(t)
	agent := p.Record(t, "agent")
	assert.NilError(t, p.Send(t.Context(), agent.Pane, "a\x1b[201~\rb"))
	agent.Got(t, muxtest.Pasted("a[201~b"))
}

func TestLocateAgreesWithTmux(t *testing.T) {
	p := newPrivate(t)
	t.Setenv("TMUX_TMPDIR", p.home)
	at, err := tmux.Backend{}.Locate("named")
	assert.NilError(t, err)
	p.Server = tmux.Backend{}.Connect(at)
	agent := p.Record(t, "agent")
	defer func() { assert.Check(t, p.Close(t.Context(), agent.Pane)) }()
	out, err := proc.Command{
		Argv: []string{"tmux", "-L", "named", "display-message", "-p", "#{socket_path}"},
	}.Output(t.Context())
	assert.NilError(t, err)
	assert.Equal(t, out, at.Socket+"\n")

	t.Setenv("TMUX", fmt.Sprintf("%s,123,0", at.Socket))
	caller, _, _ := tmux.Backend{}.Caller()
	assert.Equal(t, caller, at)
	assert.Assert(t, cmp.Contains(p.AttachCommand(agent.Pane), "switch-client"))

	for _, name := range []string{"", "../x", "-x", "a b", strings.Repeat("x", 100)} {
		_, err := tmux.Backend{}.Locate(name)
		assert.Assert(t, err != nil, "%q", name)
	}
}
