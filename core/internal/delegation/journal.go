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

const oversizeRefusal = "done with a report over the limit"

// Event is a line of events.ndjson.
type Event struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	Event   string    `json:"event"`
	Detail  string    `json:"detail,omitempty"`
}

// log adds an event. It drops its error, because the write of job.json that goes with it reports a full disk too.
func (s store) log(id, event, detail string) {
	_ = statefile.Append(s.path(id, eventsFile), Event{jobVersion, s.clock.Now(), event, detail})
}

// Events lists what has happened to a job.
func (s store) Events(id string) ([]Event, error) {
	if _, err := s.Load(id); err != nil {
		return nil, err
	}
	return statefile.ReadLog[Event](s.path(id, eventsFile))
}

func (s store) logged(id, event string) bool {
	events, _ := statefile.ReadLog[Event](s.path(id, eventsFile))
	return slices.ContainsFunc(events, func(e Event) bool { return e.Event == event })
}

// refusedAsOversize is when `done` last refused the report for its size. It is zero if that has not happened.
func (s store) refusedAsOversize(id string) (last time.Time) {
	events, _ := statefile.ReadLog[Event](s.path(id, eventsFile))
	for _, event := range events {
		if event.Event == eventRefused && event.Detail == oversizeRefusal {
			last = event.At
		}
	}
	return last
}

// keepEvidence appends the signals that evidence.ndjson does not hold yet.
func (s store) keepEvidence(id string, signals []agent.Event) {
	path := s.path(id, evidenceFile)
	kept, _ := statefile.ReadLog[agent.Event](path)
	for _, signal := range signals {
		same := func(e agent.Event) bool { return e.Key == signal.Key && e.Type == signal.Type }
		if !slices.ContainsFunc(kept, same) {
			_ = statefile.Append(path, signal)
		}
	}
}
