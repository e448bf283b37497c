package relay

import (
	"os"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/agenttest"
)

func report(t *testing.T, in agent.Instance, payloads ...string) {
	t.Helper()
	for _, payload := range payloads {
		assert.NilError(t, agent.Record(in.StateDir, Hook([]byte(payload))))
	}
}

func TestATurnsStatesEventsAndTokens(t *testing.T) {
	in := agent.Instance{StateDir: t.TempDir()}
	assert.Equal(t, Reported(in).State, agent.Starting)
	report(t, in, `{"type":"ready"}`, `{"type":"spent","tokens":1}`)
	from := Now(in)
	for _, step := range []struct {
		payload string
		state   agent.State
	}{
		{`{"type":"prompted","prompt":"MAM job j1: read /a secret"}`, agent.Working},
		{`{"type":"spent","tokens":20}`, agent.Working},
		{`{"type":"asked","text":"a question"}`, agent.Blocked},
		{`{"type":"working"}`, agent.Working},
		{`{"type":"turn_ended","background":true}`, agent.Working},
		{`{"type":"spent","tokens":300}`, agent.Working},
		{`{"type":"turn_ended","text":"Done."}`, agent.Idle},
		{`{"type":"failed","status":429}`, agent.Idle},
		{`{"type":"failed","status":401}`, agent.Idle},
		{`{"type":"failed","status":null,"text":"Rate limit exceeded"}`, agent.Idle},
	} {
		report(t, in, step.payload)
		assert.Equal(t, Reported(in).State, step.state, step.payload)
	}
	events, to, err := Events(in, from)
	assert.NilError(t, err)
	assert.DeepEqual(t, agenttest.Outline(events), []string{
		"prompted j1",
		"asked",
		"turn_ended background",
		"turn_ended Done.",
		"failed rate_limit",
		"failed auth",
		"failed agent_error",
	})
	assert.Assert(t, !strings.Contains(agenttest.Read(t, agent.SignalLog(in.StateDir)), "secret"), "a prompt was kept")

	report(t, in, `{"type":"spent","tokens":4000}`)
	total, _ := Tokens(in, from, to)
	assert.Equal(t, total, int64(320))
	_, known := Tokens(in, to, to)
	assert.Assert(t, !known)
}

func TestAPersonsConversationNeverBecomesTheAgents(t *testing.T) {
	in := agent.Instance{StateDir: t.TempDir()}
	report(t, in, `{"type":"opened","conversation":"own","began":true}`, `{"type":"opened","conversation":"theirs"}`,
		`{"type":"opened","conversation":"own"}`, `{"type":"opened","conversation":"theirs","began":true}`)
	assert.DeepEqual(t, Visited(in), []agent.Visit{{ID: "own", Began: true}, {ID: "theirs"}})
}

func TestIdleNeedsBothThePluginAndTheScreen(t *testing.T) {
	in := agent.Instance{StateDir: t.TempDir()}
	idle, dialog := agent.Status{State: agent.Idle}, agent.Status{State: agent.Blocked, Dialog: "set-up"}
	assert.Equal(t, Reconcile(in, idle).State, agent.Starting)
	assert.Equal(t, Reconcile(in, dialog), dialog)
	report(t, in, `{"type":"ready"}`)
	assert.Equal(t, Reconcile(in, idle), idle)
	assert.Equal(t, Reconcile(in, agent.Status{State: agent.Unknown}).State, agent.Unknown)
	report(t, in, `{"type":"turn_ended","background":true}`)
	assert.Equal(t, Reconcile(in, idle).State, agent.Working)
}

func FuzzHook(f *testing.F) {
	f.Add(`{"type":"prompted","prompt":"MAM job j1: read it"}`)
	f.Add(`{"type":"failed","status":429,"job":"j2"}`)
	f.Add(`{"type":"turn_ended","text":7}`)
	f.Fuzz(func(t *testing.T, payload string) {
		for _, event := range Hook([]byte(payload)) {
			assert.Assert(t, event.Type != "")
			assert.Assert(t, event.Type != agent.Failed || event.Reason != "")
			assert.Assert(t, event.Job != "*", "no report may stand for every job")
		}
	})
}

// The signal log of hermes, opencode and the ACP host may hold anything. A question that follows still counts.
func FuzzSignalLog(f *testing.F) {
	f.Add(`{"type":"ready"}` + "\n" + `{"type":"spent","tokens":3}` + "\n" + `{"type":"turn_ended","background":tr`)
	f.Fuzz(func(t *testing.T, log string) {
		in := agent.Instance{StateDir: t.TempDir()}
		assert.NilError(t, os.WriteFile(agent.SignalLog(in.StateDir), []byte(log), 0o600))
		assert.Assert(t, Reported(in).State != "")
		assert.NilError(t, agent.Record(in.StateDir, Hook([]byte(`{"type":"asked","text":"a question"}`))))
		assert.Equal(t, Reported(in), agent.Status{State: agent.Blocked, Dialog: "a question"})
		events, _, err := Events(in, nil)
		assert.NilError(t, err)
		assert.Equal(t, events[len(events)-1].Type, agent.Asked)
	})
}
