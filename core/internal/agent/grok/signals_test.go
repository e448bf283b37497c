package grok

import (
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
)

// recorded is one of the groks whose files are in testdata.
func recorded(t *testing.T, pid int) agent.Instance {
	in := agenttest.Instance(t, Kind())
	in.Pane.PID = pid
	agenttest.LaunchedAt(t, in, time.Unix(1, 0))
	agenttest.Append(t, processLog(in), agenttest.Read(t, "testdata/unified.jsonl"))
	agenttest.Append(t, home(in)+"/sessions/w/"+first+"/"+updatesFile, agenttest.Read(t, "testdata/turns.jsonl"))
	agenttest.Append(t, home(in)+"/sessions/w/"+second+"/"+updatesFile, agenttest.Read(t, "testdata/background.jsonl"))
	return in
}

func TestVisitsAreThoseOfTheOneProcess(t *testing.T) {
	// The person typed /new, and then went back.
	assert.DeepEqual(t, Kind().Visited(recorded(t, 14279)),
		[]agent.Visit{{ID: second, Began: true}, {ID: first, Began: true}})
	assert.DeepEqual(t, Kind().Visited(recorded(t, 24831)), []agent.Visit{{ID: other}})

	samePID := recorded(t, 14279)
	agenttest.LaunchedAt(t, samePID, time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	assert.Check(t, cmp.Len(Kind().Visited(samePID), 0))
}

func TestEveryTurnEnds(t *testing.T) {
	in := recorded(t, 14279)
	events, next, err := Kind().Events(in, nil)
	assert.NilError(t, err)
	assert.DeepEqual(t, agenttest.Outline(events), []string{
		"prompted", "turn_ended hi there", "prompted", "failed auth", "prompted", "interrupted",
		"prompted", "interrupted", "prompted", "failed rate_limit",
	})
	total, _ := Kind().Tokens(in, nil, next)
	assert.Equal(t, total, int64(214))

	events, _, err = Kind().Events(in, Kind().Now(in))
	assert.NilError(t, err)
	assert.Check(t, cmp.Len(events, 0))
	_, known := Kind().Tokens(in, next, next)
	assert.Check(t, !known)
}

func updates(bodies ...string) (lines string) {
	for _, body := range bodies {
		lines += `{"params":{"update":{"sessionUpdate":` + body + "}}}\n"
	}
	return lines
}

func TestBackgroundWorkAndTheFinalMessage(t *testing.T) {
	events := agenttest.ReadsInPieces(t, agenttest.Read(t, "testdata/background.jsonl")+updates(
		`"background_tasks","tasks":[{"status":"completed"}]`,
		`"user_message_chunk","content":{"text":"MAM job j1: read it"}`,
		`"subagent_spawned"`, `"turn_completed","stop_reason":"end_turn"`, `"subagent_finished"`,
		`"user_message_chunk","content":{"text":"<system-reminder>MAM job j0: read it"}`,
		`"agent_message_chunk","content":{"text":"Let me look."}`, `"tool_call"`,
		`"agent_message_chunk","content":{"text":"Rate limit "}`, `"agent_message_chunk","content":{"text":"exceeded"}`,
		`"turn_completed","stop_reason":"end_turn"`,
	), readUpdates)
	assert.DeepEqual(t, agenttest.Outline(events), []string{
		"prompted", "turn_ended commands", "prompted", "turn_ended commands",
		"prompted j1", "turn_ended background", "said Let me look.", "turn_ended Rate limit exceeded",
	})
}

func FuzzUpdates(f *testing.F) {
	f.Add(agenttest.Read(f, "testdata/turns.jsonl"))
	f.Add(updates(`"turn_completed","usage":7`, `"subagent_finished"`, `"turn_completed"`) + `{"params":`)
	f.Fuzz(func(t *testing.T, content string) {
		events := agenttest.ReadsInPieces(t, content, readUpdates)
		assert.Assert(t, len(events) <= strings.Count(content, "\n")+1)
	})
}

// Taking a closing text apart loses none of its words.
func FuzzJoinedMessages(f *testing.F) {
	f.Add("[VERDICT: PASS]Done.", "[VERDICT: PASS]", "Done.")
	f.Add("a a a", "a", " a")
	f.Fuzz(func(t *testing.T, closing, first, second string) {
		valid := func(s string) string { return strings.ToValidUTF8(s, "?") } // All three come from JSON.
		closing, first, second = valid(closing), valid(first), valid(second)
		var messages []string
		for _, event := range splitAtStops(agent.Event{Text: closing}, []agent.Event{{Text: first}, {Text: second}}) {
			messages = append(messages, event.Text)
		}
		withoutBlanks := func(s string) string { return strings.Join(strings.Fields(s), "") }
		assert.Equal(t, withoutBlanks(strings.Join(messages, "")), withoutBlanks(closing))
	})
}
