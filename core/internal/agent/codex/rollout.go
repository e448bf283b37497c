package codex

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// record is a line of a rollout.
type record struct {
	Timestamp time.Time
	Type      string
	Payload   struct {
		Type    string
		Turn    string `json:"turn_id"`
		Message string
		Item    struct {
			Type    string
			Phase   string
			Content []struct{ Text string }
		}
		Reply    string `json:"last_agent_message"`
		Error    *failure
		Response string `json:"response_id"`
		Usage    struct {
			Total int64 `json:"total_tokens"`
		}
	}
}

// decode reads a line only if one of the types is named near its start, so that bulky records cost no parsing.
func decode(line []byte, types ...string) (found record, ok bool) {
	start := line[:min(len(line), 400)]
	wanted := slices.ContainsFunc(types, func(name string) bool {
		return bytes.Contains(start, []byte(`"type":"`+name+`"`))
	})
	return found, wanted && json.Unmarshal(line, &found) == nil
}

func parseEvent(line []byte) (agent.Event, bool) {
	found, ok := decode(line, "UserMessage", "user_message", "AgentMessage", "task_complete", "turn_aborted")
	if !ok || found.Type != "event_msg" {
		return agent.Event{}, false
	}
	payload := found.Payload
	event := agent.Event{At: found.Timestamp, Turn: payload.Turn}
	switch {
	case payload.Type == "user_message" || payload.Type == "item_completed" && payload.Item.Type == "UserMessage":
		event.Type, event.Job = agent.Prompted, agent.JobOf(payload.Message)
		for _, part := range payload.Item.Content {
			event.Job = cmp.Or(event.Job, agent.JobOf(part.Text))
		}
	case payload.Type == "item_completed" && payload.Item.Type == "AgentMessage":
		event.Type, event.Final = agent.Said, payload.Item.Phase == "final_answer"
		for _, part := range payload.Item.Content {
			event.Text += part.Text
		}
	case payload.Type == "turn_aborted":
		event.Type = agent.Interrupted
	case payload.Type == "task_complete" && payload.Error != nil:
		event.Type, event.Text, event.Reason = agent.Failed, payload.Error.Message, payload.Error.reason()
	case payload.Type == "task_complete":
		event.Type, event.Text = agent.TurnEnded, payload.Reply
	}
	return event, event.Type != ""
}

type failure struct {
	Message string
	// Info is a name, or a name with an HTTP status.
	Info json.RawMessage `json:"codex_error_info"`
}

func (f failure) reason() string {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(string(f.Info), word) })
	}
	switch {
	case has("usage_limit", "rate_limit", `"http_status_code":429`):
		return agent.RateLimit
	// An API key that is not set has no name among the errors.
	case has("unauthorized", `"http_status_code":401`) || strings.HasPrefix(f.Message, "Missing environment variable"):
		return agent.Auth
	}
	return agent.Other
}

// header is a rollout's first record. It is zero until that has been written.
type header struct {
	ID string
	// Root and Parent are other conversations' IDs in a sub-agent's rollout.
	Root   string `json:"session_id"`
	Parent string `json:"parent_thread_id"`
	Source json.RawMessage
	Fork   string `json:"forked_from_id"`
	// Base is the conversation whose rollout holds the older part of this one.
	Base struct {
		ID string `json:"thread_id"`
	} `json:"history_base"`
}

func (h header) isSubAgent() bool {
	return h.Parent != "" || bytes.Contains(h.Source, []byte("subagent"))
}

func readHeader(rollout string) header {
	var first struct{ Payload header }
	eachOpeningLine(rollout, func(line []byte) bool {
		_ = json.Unmarshal(line, &first)
		return false
	})
	return first.Payload
}

// eachOpeningLine visits a rollout's first whole lines for as long as visit wants more.
func eachOpeningLine(rollout string, visit func(line []byte) (more bool)) {
	file, err := os.Open(rollout)
	if err != nil {
		return
	}
	defer file.Close()
	for reader := bufio.NewReader(io.LimitReader(file, 8*text.MiB)); ; {
		if line, err := reader.ReadBytes('\n'); err != nil || !visit(line) {
			return
		}
	}
}

// lastTurn is where a rollout stood at offset.
type lastTurn struct {
	offset  int64
	started time.Time
	running bool
}

// lastTurns lets a watcher read each line of a long turn once.
var lastTurns sync.Map

// readLastTurn searches back from the end in growing steps, so its cost is that of the last turn at most.
func readLastTurn(rollout string) lastTurn {
	info, err := os.Stat(rollout)
	if err != nil {
		return lastTurn{}
	}
	kept, _ := lastTurns.Load(rollout)
	turn, known := kept.(lastTurn)
	if known && turn.offset <= info.Size() {
		turn = turn.advance(rollout)
	} else {
		for back := int64(64 << 10); ; back *= 8 {
			turn = lastTurn{offset: max(0, info.Size()-back)}.advance(rollout)
			if !turn.started.IsZero() || back >= info.Size() {
				break
			}
		}
	}
	lastTurns.Store(rollout, turn)
	return turn
}

func (turn lastTurn) advance(rollout string) lastTurn {
	end, _ := statefile.Scan(rollout, turn.offset, func(line []byte, _ int64) {
		found, ok := decode(line, "task_started", "task_complete", "turn_aborted")
		if !ok || found.Type != "event_msg" {
			return
		}
		switch found.Payload.Type {
		case "task_started":
			turn.started, turn.running = found.Timestamp, true
		case "task_complete", "turn_aborted":
			turn.running = false
		}
	})
	turn.offset = end
	return turn
}
