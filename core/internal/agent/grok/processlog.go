package grok

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/statefile"
)

// processLog is where every grok says what it does, each line with its pid. grok trims it from the front.
func processLog(in agent.Instance) string { return filepath.Join(home(in), "logs", "unified.jsonl") }

type logEntry struct {
	TS       time.Time
	PID      int
	SID, Msg string
	Ctx      struct {
		Disposition string `json:"rewind_disposition"`
	}
}

// The messages of the process log that MAM reads. Only the terminal interface writes the first three, so
// they never name a sub-agent's session.
const (
	created  = "session.create.done"
	loaded   = "session.load.done"
	prompted = "prompt.drain"
	rewound  = "shell.cancel.rewind_decision"
)

// process is the grok of one pane.
type process struct {
	pid   int
	since time.Time
}

func processOf(in agent.Instance) (process, bool) {
	found := process{in.Pane.PID, in.Launched()}
	if found.since.IsZero() {
		return process{}, false
	}
	active := activeSessions(in)
	lists := func(pid int) bool {
		return slices.ContainsFunc(active, func(s activeSession) bool { return s.PID == pid })
	}
	if !lists(found.pid) && in.Process().Alive() {
		// The pane runs a launcher, such as npm's. A nested grok lies further down than the pane's own.
		below := proc.Descendants(found.pid)
		if at := slices.IndexFunc(below, func(child proc.ID) bool { return lists(child.PID) }); at >= 0 {
			found.pid = below[at].PID
		}
	}
	return found, true
}

// entry decodes a line of this process that has one of the messages.
func (p process) entry(line []byte, messages ...string) (entry logEntry, found bool) {
	if !slices.ContainsFunc(messages, func(message string) bool { return bytes.Contains(line, []byte(message)) }) {
		return entry, false
	}
	found = json.Unmarshal(line, &entry) == nil && entry.PID == p.pid && !entry.TS.Before(p.since)
	return entry, found && slices.Contains(messages, entry.Msg) && agent.IsUUID(entry.SID)
}

// activeSession is the session that a grok opened last. It is not updated when a person goes back to an earlier one.
type activeSession struct {
	ID       string `json:"session_id"`
	PID      int
	OpenedAt time.Time `json:"opened_at"`
}

func activeSessions(in agent.Instance) (active []activeSession) {
	data, _ := os.ReadFile(filepath.Join(home(in), "active_sessions.json"))
	_ = json.Unmarshal(data, &active) // with no list, the log and the open files still tell
	return active
}

// listVisits follows the process log.
func listVisits(in agent.Instance) []agent.Visit {
	grok, launched := processOf(in)
	if !launched {
		return nil
	}
	var visits agent.Visits
	_, _ = statefile.Scan(processLog(in), 0, func(line []byte, _ int64) {
		if entry, found := grok.entry(line, created, loaded, prompted); found {
			visits = visits.Enter(agent.Visit{ID: entry.SID, Began: entry.Msg == created})
		}
	})
	return visits
}
