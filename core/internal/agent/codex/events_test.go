package codex

import (
	"os"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
)

// launched is a codex that began before the records in testdata. Its process is the test's own.
func launched(t *testing.T) agent.Instance {
	in := agenttest.Running(t, Kind())
	in.Instance = "i1"
	agenttest.LaunchedAt(t, in, time.Unix(1, 0))
	assert.NilError(t, os.Mkdir(signature(in), 0o700)) // as if a sandboxed command had just touched it
	return in
}

// hold keeps a conversation's lock and rollout open, as the CLI does.
func hold(t *testing.T, in agent.Instance, id string, lines ...string) {
	agenttest.Append(t, lockFile(in, id))
	assert.NilError(t, os.Chtimes(lockFile(in, id), time.Time{}, created(id)))
	for _, path := range []string{lockFile(in, id), storeRollout(t, in, id, lines...)} {
		file, err := os.Open(path)
		assert.NilError(t, err)
		t.Cleanup(func() { _ = file.Close() })
	}
}

func TestEveryTurnEnds(t *testing.T) {
	in := launched(t)
	started, rest, _ := strings.Cut(agenttest.Read(t, "testdata/rollout.jsonl"),
		`{"timestamp":"2026-12-25T17:41:14.986Z"`)
	hold(t, in, own, started)
	assert.Equal(t, Kind().Inspect(in, nil).State, agent.Working)
	first, middle, err := Kind().Events(in, nil)
	assert.NilError(t, err)

	storeRollout(t, in, own, `{"timestamp":"2026-12-25T17:41:14.986Z"`+rest)
	assert.Equal(t, Kind().Inspect(in, nil).State, agent.Idle)
	others, _, err := Kind().Events(in, middle)
	assert.NilError(t, err)
	assert.DeepEqual(t, agenttest.Outline(append(first, others...)), []string{
		"prompted j1",
		"said finished",
		"turn_ended finished",
		"prompted",
		"interrupted",
		"prompted",
		"failed rate_limit",
		"prompted",
		"failed auth",
	})
	none, _, _ := Kind().Events(in, Kind().Now(in))
	assert.Assert(t, cmp.Len(none, 0))
}

func TestASubAgentGivesNoEventsAndNoTokensTwice(t *testing.T) {
	in, rollout := launched(t), agenttest.Read(t, "testdata/rollout.jsonl")
	hold(t, in, own, rollout)
	hold(t, in, child, opening(child, `,"parent_thread_id":"`+own+`"`), rollout)
	events, _, err := Kind().Events(in, nil)
	assert.NilError(t, err)
	assert.Assert(t, cmp.Len(events, 9))
	assert.Assert(t, cmp.Len(Kind().Visited(in), 1))
	total, _ := Kind().Tokens(in, nil, agent.Cursor{timeKey: 1 << 50})
	assert.Equal(t, total, int64(1350+1354))
}

func TestOnlyASignedConversationIsTheAgentsOwn(t *testing.T) {
	const (
		signed   = `{"type":"turn_context","payload":{"roots":["/state/mam-i1"]}}`
		unsigned = `{"type":"turn_context","payload":{"roots":["/state/mam-i12"]}}`
	)
	for name, conversation := range map[string]struct {
		lines []string
		began bool
	}{
		"signed":                 {[]string{opening(own, ""), signed}, true},
		"unused":                 {[]string{opening(own, "")}, true},
		"resumed in the pane":    {[]string{opening(own, ""), unsigned, signed}, false},
		"forked from a person's": {[]string{opening(own, `,"forked_from_id":"`+theirs+`"`), signed}, false},
	} {
		t.Run(name, func(t *testing.T) {
			in := launched(t)
			hold(t, in, own, conversation.lines...)
			assert.DeepEqual(t, Kind().Visited(in), []agent.Visit{{ID: own, Began: conversation.began}})
		})
	}
}

func FuzzRollout(f *testing.F) {
	for line := range strings.Lines(agenttest.Read(f, "testdata/rollout.jsonl")) {
		f.Add(line)
	}
	f.Add(`{"type":"event_msg","payload":{"type":"task_complete","error":{}}}` + "\n" + `{"type":"event_`)
	f.Fuzz(func(t *testing.T, content string) {
		read := func(path string, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
			return after.Read(path, parseEvent)
		}
		for _, event := range agenttest.ReadsInPieces(t, content, read) {
			assert.Assert(t, event.Type != agent.Failed || event.Reason != "")
			assert.Assert(t, event.Job != "*", "no prompt may stand for every job")
		}
	})
}

func TestAKeyThatIsNotSetIsAMissingLogin(t *testing.T) {
	assert.Equal(t, failure{Message: "Missing environment variable: `MY_KEY`."}.reason(), agent.Auth)
}
