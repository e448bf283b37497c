package herdr_test

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/herdr"
)

func TestLocate(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("HERDR_SOCKET_PATH", "/the/caller/herdr.sock")
	for _, c := range []struct{ config, name, socket string }{
		{"", "default", "/home/u/.config/herdr/herdr.sock"},
		{"/cfg", "Team.1", "/cfg/herdr/sessions/Team.1/herdr.sock"},
	} {
		t.Setenv("XDG_CONFIG_HOME", c.config)
		at, err := herdr.Backend{}.Locate(c.name)
		assert.NilError(t, err)
		assert.Equal(t, at, mux.Address{Name: c.name, Socket: c.socket})
	}
	for _, name := range []string{"", "..", "a/b", "팀", strings.Repeat("x", 65)} {
		_, err := herdr.Backend{}.Locate(name)
		assert.Equal(t, fault.KindOf(err), fault.Usage, name)
	}
	t.Setenv("XDG_CONFIG_HOME", "/"+strings.Repeat("x", 100))
	_, err := herdr.Backend{}.Locate("mam")
	assert.ErrorContains(t, err, "too long for a socket")
}

func TestCaller(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", "/cfg")
	t.Setenv("HERDR_SESSION", "stale")
	t.Setenv("HERDR_PANE_ID", "w1:p2")
	for socket, name := range map[string]string{
		"/cfg/herdr/herdr.sock": "default", "/other/herdr/sessions/team/herdr.sock": "team", "/run/own.sock": "stale",
	} {
		t.Setenv("HERDR_SOCKET_PATH", socket)
		at, paneID, inside := herdr.Backend{}.Caller()
		assert.Assert(t, inside)
		assert.Equal(t, at, mux.Address{Name: name, Socket: socket})
		assert.Equal(t, paneID, "w1:p2")
	}
	t.Setenv("HERDR_PANE_ID", "")
	_, _, inside := herdr.Backend{}.Caller()
	assert.Assert(t, !inside)
}
