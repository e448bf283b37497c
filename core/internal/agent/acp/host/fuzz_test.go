package host

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"gotest.tools/v3/assert"
	"mvdan.cc/sh/v3/syntax"

	"multi-agent-mux/core/internal/registry"
)

// lineCounter is a listener that counts the lines which are not passed on.
type lineCounter struct {
	listener
	lines int
}

func (c *lineCounter) stray(string) { c.lines++ }
func (c *lineCounter) lost(error)   { c.lines++ }

// The library gets nothing but JSON, and no line of a CLI's output is dropped without a word.
func FuzzMessages(f *testing.F) {
	f.Add("\ufeff" + `{"jsonrpc":"2.0","method":"session/update"}` + "\nlog line\n\n" + `{"jsonrpc":"2.0","id":1`)
	f.Fuzz(func(t *testing.T, output string) {
		var passed strings.Builder
		var heard lineCounter
		passMessages(strings.NewReader(output), &passed, make(chan struct{}, len(output)), &heard)
		for line := range strings.Lines(passed.String()) {
			assert.Assert(t, json.Valid([]byte(line)), "%q", line)
			heard.lines++
		}
		for line := range strings.Lines(output) {
			if strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")) != "" {
				heard.lines--
			}
		}
		assert.Equal(t, heard.lines, 0)
	})
}

// Without a sandbox, a command that is allowed is the listed one and no other, as a shell reads it.
func FuzzPermission(f *testing.F) {
	for _, command := range []string{"make test -j2", "make test; id", `make test \"$(id)\"`, `make test\rid`} {
		f.Add(`{"toolCallId":"1","kind":"execute","rawInput":{"command":"` + command + `"}}`)
	}
	rules := Rules{Level: registry.ReadOnly, Allow: []string{"make test"}}
	f.Fuzz(func(t *testing.T, payload string) {
		var update sdk.ToolCallUpdate
		var call toolCall
		if json.Unmarshal([]byte(payload), &update) != nil {
			return
		}
		call.add(update)
		if call.kind != sdk.ToolKindExecute || rules.refusal(call, "/repo") != nil || call.command == "" {
			return
		}
		if file, err := syntax.NewParser().Parse(strings.NewReader(call.command), ""); err == nil {
			assert.Assert(t, len(file.Stmts) == 1 && len(file.Stmts[0].Redirs) == 0)
			assert.Equal(t, file.Stmts[0].Cmd.(*syntax.CallExpr).Args[0].Lit(), "make")
		}
	})
}
