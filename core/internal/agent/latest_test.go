package agent_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
)

func TestLatestLooksPastLongLinesAndNeverIntoThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	starred := func(line []byte) (string, bool) { return string(line), line[0] == '*' }
	_, found := agent.Latest(path, starred)
	assert.Assert(t, !found)

	agenttest.Append(t, path, "*first", "*second", "-"+strings.Repeat("*", 1<<20), "-")
	latest, _ := agent.Latest(path, starred)
	assert.Equal(t, latest, "*second\n")
}
