package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// EventType is the meaning of a signal, whichever CLI gave it.
type EventType string

// The events. Every turn ends in TurnEnded, Failed or Interrupted.
const (
	// Opened: the CLI opened Conversation. Began says whether it is a new one.
	Opened EventType = "opened"
	// Prompted: the CLI accepted a prompt. Job is set if that was a job's line.
	Prompted EventType = "prompted"
	// Asked: the CLI shows a permission prompt or a question, described by Text.
	Asked EventType = "asked"
	// Said: the model wrote Text during a turn. A kind that answers by message reports this, so that
	// a report is not lost when a tool call and a few closing words follow it.
	Said EventType = "said"
	// TurnEnded: Text is the final message. Background says that work goes on and another turn will follow.
	TurnEnded EventType = "turn_ended"
	// Failed: the CLI's own error signal ended the turn, for Reason.
	Failed      EventType = "failed"
	Interrupted EventType = "interrupted"
)

// The reasons of a Failed event.
const (
	RateLimit = "rate_limit"
	Auth      = "auth"
	Other     = "agent_error"
)

// Event is one signal.
type Event struct {
	Type EventType `json:"type"`
	At   time.Time `json:"at"`
	// Key is the same each time that this event is read, and differs from every other event's.
	Key          string `json:"key,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	Job          string `json:"job,omitempty"`
	Text         string `json:"text,omitempty"`
	Reason       string `json:"reason,omitempty"`
	Began        bool   `json:"began,omitempty"`
	Background   bool   `json:"background,omitempty"`
	// OnlyCommands says that the background work is shell commands alone. One may be a server that never ends.
	OnlyCommands bool `json:"only_commands,omitempty"`
	// Final marks a Said with which the model meant to end its turn, before a hook sent it back to work.
	Final bool `json:"final,omitempty"`
	// Offset is where the event's line starts, for a kind that has to read it again.
	Offset int64 `json:"-"`
	// Turn is the CLI's own name for the turn, where it has one.
	Turn string `json:"turn,omitempty"`
	// Tokens is for a CLI that reports its usage to a hook.
	Tokens int64 `json:"tokens,omitempty"`
}

// Cursor is a position in each file that a kind reads. A file that it does not name is read from its start.
type Cursor map[string]int64

// Mark returns the cursor with the present end of each file added.
func (c Cursor) Mark(paths ...string) Cursor {
	next := c.clone()
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			next[path] = info.Size()
		}
	}
	return next
}

// Read returns the events that parse finds in the lines of path after the cursor, and the next cursor.
func (c Cursor) Read(path string, parse func(line []byte) (Event, bool)) ([]Event, Cursor, error) {
	var events []Event
	end, err := statefile.Scan(path, c[path], func(line []byte, at int64) {
		if event, found := parse(line); found {
			event.Key, event.Offset = fmt.Sprintf("%s@%d", filepath.Base(path), at), at
			events = append(events, event)
		}
	})
	next := c.clone()
	next[path] = end
	return events, next, err
}

func (c Cursor) clone() Cursor {
	next := Cursor{}
	maps.Copy(next, c)
	return next
}

// SignalLog is the file that an instance's hooks append to.
func SignalLog(stateDir string) string { return filepath.Join(stateDir, "signals.ndjson") }

// Record adds events to an instance's signal log.
func Record(stateDir string, events []Event) error {
	for _, event := range events {
		event.At = time.Now()
		if err := statefile.Append(SignalLog(stateDir), event); err != nil {
			return err
		}
	}
	return nil
}

// Recorded reads an instance's signal log after the cursor.
func Recorded(in Instance, after Cursor) ([]Event, Cursor, error) {
	return after.Read(SignalLog(in.StateDir), func(line []byte) (Event, bool) {
		var event Event
		err := json.Unmarshal(line, &event)
		return event, err == nil
	})
}

// JobLine is the only text that a pane ever gets for a job.
func JobLine(id, briefPath string) string {
	return "MAM job " + id + ": read " + briefPath + " and follow it."
}

var jobLine = text.Pattern(`MAM job ([\w-]+): read `)

// JobOf returns the ID of the job that a prompt delivers, if it is one. Other prompts are not MAM's to keep.
func JobOf(prompt string) string {
	if match := jobLine().FindStringSubmatch(prompt); match != nil {
		return match[1]
	}
	return ""
}
