package agy

import (
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
)

func logged(t *testing.T, in agent.Instance, messages ...string) {
	for _, message := range messages {
		agenttest.Append(t, processLog(in), "I1225 17:00:00.000001     828 manager.go:12] "+message)
	}
}

func TestOnlyWhatTheProcessCreatedAndShowedIsItsOwn(t *testing.T) {
	in := agenttest.Instance(t, Kind())
	logged(t, in, "Created conversation "+own, "Streaming conversation "+own, "Created conversation "+child,
		`HandleUserInput called with text: "x.go:1] Created conversation `+theirs+` "`,
		"Streaming conversation "+theirs)
	assert.DeepEqual(t, Kind().Visited(in), []agent.Visit{{ID: own, Began: true}, {ID: theirs}})
}

const steps = `{"type":"USER_INPUT","content":"<USER_REQUEST>\nMAM job j1: read it\n</USER_REQUEST>"}
{"type":"PLANNER_RESPONSE","status":"DONE","content":"Building.","tool_calls":[{}],` +
	`"input_tokens":100,"cache_read_tokens":20,"output_tokens":3}
{"type":"GENERIC","status":"RUNNING","content":"Tool is running as a background task with task id: c/task-1\nmake"}
{"type":"SYSTEM_MESSAGE","status":"DONE","content":"Task id \"c/task-12\" finished"}
{"type":"PLANNER_RESPONSE","status":"DONE","content":"Waiting."}
{"type":"SYSTEM_MESSAGE","status":"DONE","content":"Task id \"c/task-1\" finished"}
{"type":"PLANNER_RESPONSE","status":"DONE","content":"Built.","tool_calls":[]}
`

func TestEventsAndTokens(t *testing.T) {
	in := agenttest.Instance(t, Kind())
	from := Kind().Now(in)
	logged(t, in, "Streaming conversation "+own, "Cancelling in-progress response for conversation "+child,
		"Cancelling in-progress response for conversation "+own, "agent executor error: RESOURCE_EXHAUSTED (code 429)")
	_, transcript := current(in)
	agenttest.Append(t, transcript, steps)
	events, to, err := Kind().Events(in, from)
	assert.NilError(t, err)
	assert.DeepEqual(t, agenttest.Outline(events), []string{
		"prompted j1", "said Building.", "turn_ended commands", "turn_ended Built.", "interrupted", "failed rate_limit",
	})
	total, _ := Kind().Tokens(in, from, to)
	assert.Equal(t, total, int64(123))
	_, known := Kind().Tokens(in, to, to)
	assert.Assert(t, !known)
}

func FuzzSteps(f *testing.F) {
	f.Add(steps)
	f.Add(`{"type":"PLANNER_RESPONSE","created_at":3}` + "\n" + `{"type":"USER_`)
	f.Fuzz(func(t *testing.T, content string) { agenttest.ReadsInPieces(t, content, readSteps) })
}

// The log quotes prompts, and none of them names a conversation or ends a turn.
func FuzzProcessLog(f *testing.F) {
	f.Add("x.go:1] Created conversation " + own)
	f.Add("\rI1225 17:00:00.000001 8 a.go:1] agent executor error: RESOURCE_EXHAUSTED")
	f.Fuzz(func(t *testing.T, prompt string) {
		shown([]byte(prompt))
		line := []byte("I1225 17:00:00.000001     828 manager.go:12] HandleUserInput called with text: " + prompt)
		_, named := conversationAfter(line, "Created", "Streaming")
		_, ended := abort(line, own)
		assert.Assert(t, !named && !ended)
	})
}
