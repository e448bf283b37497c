package claude

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
	"multi-agent-mux/core/internal/base/statefile"
)

// The hooks of one turn, from the name of the event on.
const (
	prompt = `"UserPromptSubmit","prompt_id":"t1","prompt":"MAM job j1: read it"`
	stop   = `"Stop","prompt_id":"t1","last_assistant_message":"Done."`
)

func payload(hook string) string {
	return `{"session_id":"` + own + `","hook_event_name":` + hook + "}"
}

// fire records hook calls as if they had come long ago.
func fire(t testing.TB, in agent.Instance, hooks ...string) {
	for _, hook := range hooks {
		for _, event := range Kind().Hook([]byte(payload(hook))) {
			event.At = time.Unix(1, 0)
			assert.NilError(t, statefile.Append(agent.SignalLog(in.StateDir), event))
		}
	}
}

func storeTranscript(t testing.TB, in agent.Instance, content string) {
	agenttest.Append(t, home(in)+"/projects/p/"+own+".jsonl", content)
}

func TestEveryTurnEnds(t *testing.T) {
	const inBackground = stop + `,"background_tasks":[{}]`
	for name, turn := range map[string]struct {
		status string
		hooks  []string
		want   string
	}{
		"plain":             {idle, []string{prompt, stop}, "turn_ended Done."},
		"usage limit":       {idle, []string{prompt, `"StopFailure","error":"rate_limit"`}, "failed rate_limit"},
		"expired login":     {idle, []string{prompt, `"StopFailure","error":"authentication_failed"`}, "failed auth"},
		"escape":            {idle, []string{prompt}, "interrupted"},
		"escape and prompt": {busy, []string{prompt, `"UserPromptSubmit","prompt_id":"t2"`}, "interrupted, prompted"},
		"queued prompt": {
			idle, []string{prompt, `"UserPromptSubmit","prompt_id":"t1"`, stop}, "prompted, turn_ended Done.",
		},
		"sub-agent": {
			busy, []string{prompt, stop + `,"agent_id":"a"`, `"PermissionRequest","agent_id":"a"`}, "asked",
		},
		"other Stop hooks": {busy, []string{prompt, stop}, ""},
		"sent back to work": {
			idle, []string{prompt, stop, strings.Replace(stop, "Done", "Again", 1)}, "turn_ended Again.",
		},
		"background":        {shell, []string{prompt, inBackground}, "turn_ended background"},
		"background killed": {idle, []string{prompt, inBackground}, "turn_ended background, turn_ended Done."},
	} {
		in := agenttest.Running(t, Kind())
		setStatus(t, in, turn.status)
		fire(t, in, turn.hooks...)
		events, next, err := Kind().Events(in, nil)
		assert.NilError(t, err)
		assert.Check(
			t,
			cmp.Equal(strings.Join(agenttest.Outline(events), ", "),
				strings.TrimSuffix("prompted j1, "+turn.want, ", ")),
			name,
		)
		again, _, _ := Kind().Events(in, next)
		assert.Check(t, cmp.Len(again, 0), name)
	}
}

func TestALateFailureHookIsNoInterruption(t *testing.T) {
	in := agenttest.Running(t, Kind())
	setStatus(t, in, idle)
	fire(t, in, prompt)
	storeTranscript(t, in, agenttest.Read(t, "testdata/transcript.jsonl"))
	events, _, err := Kind().Events(in, nil)
	assert.NilError(t, err)
	assert.DeepEqual(t, agenttest.Outline(events), []string{"prompted j1", "failed rate_limit"})
}

func TestOnlyANewConversationIsTheAgentsOwn(t *testing.T) {
	for source, began := range map[string]bool{"startup": true, "clear": true, "resume": false, "fork": false} {
		in := agenttest.Instance(t, Kind())
		fire(t, in, fmt.Sprintf(`"SessionStart","source":%q`, source), `"SessionStart","source":"compact"`)
		assert.Check(t, cmp.DeepEqual(Kind().Visited(in), []agent.Visit{{ID: own, Began: began}}), source)
	}
}

func tokensOf(t testing.TB, transcript string, from, to time.Time) int64 {
	in := agenttest.Instance(t, Kind())
	in.ConversationID = own
	storeTranscript(t, in, transcript)
	total, known := Kind().Tokens(in, agent.Cursor{timeKey: from.UnixMilli()}, agent.Cursor{timeKey: to.UnixMilli()})
	assert.Assert(t, known)
	return total
}

func TestTokensCountEachAnswerOnce(t *testing.T) {
	transcript := agenttest.Read(t, "testdata/transcript.jsonl")
	afterFirstTurn := time.Date(2026, 12, 25, 17, 40, 0, 0, time.UTC)
	assert.Equal(t, tokensOf(t, transcript+transcript, time.Time{}, afterFirstTurn), int64(1322+1324+1326+1328))
	assert.Equal(t, tokensOf(t, transcript, afterFirstTurn, afterFirstTurn.Add(time.Hour)),
		int64(1332+1334+1338+1340+1342))
}

func FuzzTranscript(f *testing.F) {
	for line := range strings.Lines(agenttest.Read(f, "testdata/transcript.jsonl")) {
		f.Add(line)
	}
	f.Add(`{"type":"assistant","timestamp":7,"message":{"usage":`)
	f.Fuzz(func(t *testing.T, content string) {
		content, end := content+"\n", time.Unix(1<<33, 0)
		assert.Equal(t, tokensOf(t, content+content, time.Time{}, end), tokensOf(t, content, time.Time{}, end))
	})
}

func FuzzHook(f *testing.F) {
	for _, hook := range []string{
		prompt, stop, `"StopFailure","error":7`, `"PermissionRequest","tool_name":"\u001b[2J"`, `"SessionStart"`,
	} {
		f.Add(payload(hook))
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, event := range Kind().Hook([]byte(content)) {
			assert.Assert(t, event.Type != "" && agent.IsUUID(event.Conversation))
			assert.Assert(t, event.Type != agent.Failed || event.Reason != "")
			assert.Assert(t, event.Type != agent.Asked || !strings.ContainsAny(event.Text, "\x1b\n"))
			assert.Assert(t, event.Job != "*", "no prompt may stand for every job")
		}
	})
}

func TestOnlyTheLatestMessagesOfAHugeTurnAreKept(t *testing.T) {
	in := agenttest.Running(t, Kind())
	const messages, size = 12, saidBudget / 4
	words := strings.Repeat("x", size-3)
	for i := range messages {
		storeTranscript(t, in, fmt.Sprintf(`{"type":"assistant","timestamp":"1970-01-01T00:00:01Z",`+
			`"message":{"id":"m%d","content":[{"type":"text","text":"%s%03[1]d"}]}}`+"\n", i, words))
	}
	said := earlierMessages(in, nil, time.Unix(0, 0), agent.Event{At: time.Unix(2, 0), Conversation: own})
	assert.Equal(t, len(said), 5)
	assert.Check(t, strings.HasSuffix(said[4].Text, "011"))
}
