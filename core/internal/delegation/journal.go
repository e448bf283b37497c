package delegation

import (
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

// The events that are not also the name of an end state.
const (
	eventStarted       = "started"
	eventProgress      = "progress"
	eventPermission    = "permission_required"
	eventWouldComplete = "would_complete"
	eventRefused       = "refused"
)

// Event is a line of events.ndjson.
type Event struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	Event   string    `json:"event"`
	Detail  string    `json:"detail,omitempty"`
}

// log needs no error: job.json holds the state, and its write reports a full disk.
func (s Store) log(id, event, detail string) {
	_ = statefile.Append(s.path(id, eventsFile), Event{jobVersion, time.Now(), event, detail})
}

// Events lists what has happened to a job.
func (s Store) Events(id string) ([]Event, error) {
	if _, err := s.Load(id); err != nil {
		return nil, err
	}
	return statefile.ReadLog[Event](s.path(id, eventsFile))
}

func (s Store) logged(id, event string) bool {
	events, _ := statefile.ReadLog[Event](s.path(id, eventsFile))
	return slices.ContainsFunc(events, func(e Event) bool { return e.Event == event })
}

// keepEvidence appends the signals that evidence.ndjson does not hold yet.
func (s Store) keepEvidence(id string, signals []agent.Event) {
	path := s.path(id, evidenceFile)
	kept, _ := statefile.ReadLog[agent.Event](path)
	for _, signal := range signals {
		if !slices.ContainsFunc(kept, func(e agent.Event) bool { return e.Key == signal.Key && e.Type == signal.Type }) {
			_ = statefile.Append(path, signal)
		}
	}
}
