package delegation

import (
	"errors"
	"testing"
	"time"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/agent"
)

func (d decision) String() string {
	switch {
	case d.end != nil:
		return d.end.reason + " " + d.end.report
	case d.remind != nil:
		return "remind"
	case d.wouldComplete:
		return "would complete"
	}
	return "wait"
}

func TestPolicy(t *testing.T) {
	ended := []agent.Event{{Type: agent.TurnEnded, Text: "message"}}
	unwritten := errors.New("no report")
	for _, test := range []struct {
		name   string
		change func(*Job, *evidence, *mode)
		want   string
	}{
		{"idle with a report, and no turn end", func(_ *Job, e *evidence, _ *mode) { e.signals = nil }, "wait"},
		{"turn ended", func(*Job, *evidence, *mode) {}, "turn_ended file"},
		{"turn ended, then the agent died", func(_ *Job, e *evidence, _ *mode) {
			e.agentAlive = false
		}, "turn_ended file"},
		{"background work", func(_ *Job, e *evidence, _ *mode) {
			e.signals = []agent.Event{{Type: agent.TurnEnded, Background: true}}
		}, "wait"},
		{"by message", func(j *Job, _ *evidence, m *mode) { j.ByMessage, *m = true, modeOff }, "turn_ended message"},
		{"by an empty message", func(j *Job, e *evidence, _ *mode) {
			j.ByMessage, e.signals = true, []agent.Event{{Type: agent.TurnEnded}}
		}, "remind"},
		{"no report", func(_ *Job, e *evidence, _ *mode) { e.reportProblem = unwritten }, "remind"},
		{"no report after a reminder", func(j *Job, e *evidence, _ *mode) {
			j.Deliveries, e.reportProblem = make([]agent.Cursor, 2), unwritten
		}, "no_report "},
		{"shadow", func(_ *Job, _ *evidence, m *mode) { *m = modeShadow }, "would complete"},
		{"off", func(_ *Job, _ *evidence, m *mode) { *m = modeOff }, "wait"},
		{"off, and late", func(_ *Job, e *evidence, m *mode) {
			*m, e.elapsed = modeOff, time.Hour
		}, "deadline_timeout "},
		{"an error beside a report", func(_ *Job, e *evidence, _ *mode) {
			e.signals = []agent.Event{{Type: agent.Failed, Reason: agent.Auth}}
		}, "auth "},
		{"interrupted, then a later turn", func(_ *Job, e *evidence, _ *mode) {
			e.signals = append([]agent.Event{{Type: agent.Interrupted}}, ended...)
		}, "interrupted "},
		{"quiet", func(_ *Job, e *evidence, _ *mode) { e.signals, e.quiet = nil, time.Minute }, "idle_timeout "},
		{"quiet at work", func(_ *Job, e *evidence, _ *mode) {
			e.signals, e.quiet, e.status.State = nil, time.Minute, agent.Working
		}, "wait"},
		{"nobody to deliver it", func(j *Job, e *evidence, _ *mode) {
			j.Status, e.signals = Pending, nil
		}, "abandoned "},
	} {
		t.Run(test.name, func(t *testing.T) {
			job := Job{Status: Running, TimeoutSeconds: 60, IdleTimeoutSeconds: 10, Deliveries: make([]agent.Cursor, 1)}
			seen := evidence{signals: ended, agentAlive: true, status: agent.Status{State: agent.Idle}, report: "file"}
			chosen := modeOn
			test.change(&job, &seen, &chosen)
			assert.Equal(t, decide(job, seen, chosen).String(), test.want)
		})
	}
}

func TestAttributionKeepsOnlyThisJobsTurn(t *testing.T) {
	ours := attribution{job: "ours"}
	ours.take([]agent.Event{
		{Type: agent.TurnEnded, Conversation: "a", Key: "the turn before"},
		{Type: agent.Prompted, Conversation: "a", Job: "ours", Key: "our prompt"},
		{Type: agent.TurnEnded, Conversation: "b", Key: "a sub-agent"},
		{Type: agent.TurnEnded, Conversation: "a", Key: "our end"},
		{Type: agent.Prompted, Conversation: "a", Job: "next", Key: "the next job"},
		{Type: agent.Failed, Conversation: "a", Key: "its end"},
	})
	var kept []string
	for _, signal := range ours.signals {
		kept = append(kept, signal.Key)
	}
	assert.DeepEqual(t, kept, []string{"our prompt", "our end"})
}
