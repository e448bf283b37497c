package grok

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

const (
	replyChunk    = "agent_message_chunk"
	turnCompleted = "turn_completed"
)

// update is one line of a session's updates.jsonl.
type update struct {
	at   time.Time
	Type string `json:"sessionUpdate"`
	// Content is a list in the updates of tool calls.
	Content    json.RawMessage
	StopReason string `json:"stop_reason"`
	Result     string `json:"agent_result"`
	ErrorType  string `json:"error_type"`
	Usage      *struct{ TotalTokens int64 }
	Tasks      []struct{ Status string }
}

func decode(line []byte) update {
	var record struct {
		Params struct {
			Update update
			Meta   struct{ AgentTimestampMs int64 } `json:"_meta"`
		}
	}
	if json.Unmarshal(line, &record) != nil {
		return update{}
	}
	record.Params.Update.at = time.UnixMilli(record.Params.Meta.AgentTimestampMs)
	return record.Params.Update
}

func (u update) text() string {
	var content struct{ Text string }
	_ = json.Unmarshal(u.Content, &content)
	return content.Text
}

// A turn's end may be read long after its start, so the cursor also carries what is known of the turn.
const (
	replyFrom    = "#reply"
	runningTasks = "#tasks"
	subagents    = "#subagents"
	unauthorised = "#unauthorised"
)

type transcript struct {
	path   string
	cursor agent.Cursor
}

func readUpdates(path string, after agent.Cursor) (events []agent.Event, next agent.Cursor, err error) {
	t := transcript{path, agent.Cursor{path + replyFrom: after[path]}}
	maps.Copy(t.cursor, after)
	end, err := statefile.Scan(path, after[path], func(line []byte, at int64) {
		update := decode(line)
		if event := t.follow(update, at); event.Type != "" {
			event.At, event.Key = update.at, fmt.Sprintf("%s@%d", updatesFile, at)
			events = append(events, event)
		}
	})
	t.cursor[path] = end
	return events, t.cursor, err
}

// follow returns no event for most updates.
func (t transcript) follow(u update, at int64) agent.Event {
	switch u.Type {
	case "user_message_chunk":
		t.cursor[t.path+replyFrom], t.cursor[t.path+unauthorised] = at, 0
		// A reminder is grok's own prompt after background work.
		if prompt := u.text(); !strings.HasPrefix(prompt, "<system-reminder>") {
			return agent.Event{Type: agent.Prompted, Job: agent.JobOf(prompt)}
		}
	case "tool_call":
		if said := t.reply(at); said != "" {
			return agent.Event{Type: agent.Said, Text: said}
		}
	case "retry_state":
		if u.ErrorType == "auth" {
			t.cursor[t.path+unauthorised] = 1
		}
	case "background_tasks":
		t.cursor[t.path+runningTasks] = 0
		for _, task := range u.Tasks {
			if task.Status == "running" {
				t.cursor[t.path+runningTasks]++
			}
		}
	case "subagent_spawned":
		t.cursor[t.path+subagents]++
	case "subagent_finished":
		t.cursor[t.path+subagents] = max(0, t.cursor[t.path+subagents]-1)
	case turnCompleted:
		return t.end(u, at)
	}
	return agent.Event{}
}

func (t transcript) end(u update, at int64) agent.Event {
	failed := agent.Event{Type: agent.Failed, Reason: agent.Other, Text: u.Result}
	switch {
	case u.StopReason == "end_turn":
		commands, agents := t.cursor[t.path+runningTasks] > 0, t.cursor[t.path+subagents] > 0
		return agent.Event{
			Type: agent.TurnEnded, Text: t.reply(at), Background: commands || agents, OnlyCommands: commands && !agents,
		}
	case u.StopReason == "cancelled":
		return agent.Event{Type: agent.Interrupted}
	case u.StopReason == "rate_limit":
		failed.Reason = agent.RateLimit
	case t.cursor[t.path+unauthorised] != 0:
		failed.Reason = agent.Auth
	}
	if failed.Text == "" {
		failed.Text = "the turn stopped: " + u.StopReason
	}
	return failed
}

// reply joins what the model said after its last tool call.
func (t transcript) reply(until int64) string {
	var reply strings.Builder
	_, _ = statefile.Scan(t.path, t.cursor[t.path+replyFrom], func(line []byte, at int64) {
		if at >= until {
			return
		}
		if u := decode(line); u.Type == replyChunk {
			reply.WriteString(u.text())
		}
	})
	t.cursor[t.path+replyFrom] = until
	return reply.String()
}
