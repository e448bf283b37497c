package teamfile

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/loop"
)

func TestAFallbackIsCheckedAndShownBeforeItIsTrusted(t *testing.T) {
	const reviewer = "agents:\n- kind: codex\n  role: reviewer\n  network: [example.org]\n"
	file, err := parse(reviewer+"  fallback: {kind: Claude-Code, model: spare, command: ./mine}\n", "/")
	assert.NilError(t, err)
	assert.DeepEqual(t, file.Fallbacks(), map[string]loop.Fallback{
		"reviewer-codex": {Kind: "claude", Model: "spare", Command: "./mine"},
	})
	without, err := parse(reviewer, "/")
	assert.NilError(t, err)
	shown := compare(without, file)
	assert.Check(t, cmp.Contains(shown, "+   fallback: claude with spare\n+   fallback command: ./mine"))

	for value, cause := range map[string]string{
		"claude":           "must be `key: value` lines",
		"{model: spare}":   "has no kind",
		"{kind: claud}":    "did you mean claude?",
		"{kind: custom}":   "needs `command:`",
		"{kind: opencode}": "host",
	} {
		_, err := parse(reviewer+"  fallback: "+value+"\n", "/")
		assert.Check(t, cmp.ErrorContains(err, "line 5"), value)
		assert.Check(t, cmp.ErrorContains(err, cause), value)
	}
}
