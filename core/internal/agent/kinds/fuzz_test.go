package kinds_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/mux"
)

// A screen holds whatever a model has printed. None makes an agent idle whose own files do not show that it runs.
func FuzzScreens(f *testing.F) {
	recorded, _ := filepath.Glob("../*/testdata/*.screen")
	assert.Assert(f, len(recorded) > 0)
	for _, path := range recorded {
		f.Add(agenttest.Read(f, path), "Ready | codex")
	}
	instances := map[string]agent.Instance{}
	for _, name := range []string{"claude", "codex", "opencode", "grok", "hermes", "agy"} {
		kind, err := kinds.Named(name)
		assert.NilError(f, err)
		instances[name] = agenttest.Instance(f, kind)
	}
	f.Fuzz(func(t *testing.T, styled, title string) {
		screen := mux.Screen{Styled: strings.ToValidUTF8(styled, "?"), Title: title}
		for name, in := range instances {
			kind, _ := kinds.Named(name)
			status := kind.Inspect(in, &screen)
			isIdle := status.State == agent.Idle && name != "agy" // agy has no such files.
			assert.Assert(t, status.State != "" && !isIdle, "%s is %q", name, status.State)
		}
	})
}
