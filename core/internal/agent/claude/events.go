package claude

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

// Besides its files, a cursor holds the time, and where in the signal log the turn that is still open began.
const (
	timeKey = "time"
	turnKey = "turn"
)

// settling is how long the CLI must have been at rest before the lack of a hook call means anything.
const settling = 1500 * time.Millisecond

// signal is an event and its place in the signal log.
type signal struct {
	agent.Event
	offset int64
}

// Now implements agent.Signals.
func (Kind) Now(in agent.Instance) agent.Cursor {
	cursor := agent.Cursor{timeKey: time.Now().UnixMilli()}.Mark(agent.SignalLog(in.StateDir))
	return cursor.Mark(transcripts(in, ownStatus(in).SessionID)...)
}

// Watch implements agent.Signals.
func (Kind) Watch(in agent.Instance) []string { return []string{statusFolder(in)} }

// Events implements agent.Signals. It adds to the signal log the ends of turn that fire no hook.
func (Kind) Events(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	// The status comes first: the CLI comes to rest only after its Stop hooks have run.
	current, log := ownStatus(in), agent.SignalLog(in.StateDir)
	from, reopened := after[turnKey]
	if !reopened {
		from = after[log]
	}
	signals, end, err := readSignals(log, from)
	if err != nil {
		return nil, after, err
	}
	// Another Stop hook may yet send the model back to work.
	if last := len(signals) - 1; last >= 0 && signals[last].isFinal() && current.Status == busy && in.Process().Alive() {
		signals, end = signals[:last], signals[last].offset
	}
	events, open := follow(signals, after[log])
	if open != nil && current.restsAfter(*open, signals[len(signals)-1].At) {
		events, open = append(events, silentEnd(in, *open)), nil
	}
	next := agent.Cursor{}
	maps.Copy(next, after)
	next[log], next[timeKey] = max(end, after[log]), time.Now().UnixMilli()
	if delete(next, turnKey); open != nil {
		next[turnKey] = open.offset
	}
	return events, next, nil
}

func readSignals(log string, from int64) (signals []signal, end int64, err error) {
	end, err = statefile.Scan(log, from, func(line []byte, offset int64) {
		found := signal{offset: offset}
		if json.Unmarshal(line, &found.Event) == nil {
			found.Key = fmt.Sprintf("hook@%d", offset)
			signals = append(signals, found)
		}
	})
	return signals, end, err
}

// follow returns the events from the offset on, and the signal after which work is still under way, if any is.
func follow(signals []signal, from int64) (events []agent.Event, open *signal) {
	for i, next := range signals {
		if next.isFinal() && i+1 < len(signals) && next.Turn != "" && signals[i+1].Turn == next.Turn {
			continue // the turn went on
		}
		if next.offset >= from {
			if open != nil && open.isCutShortBy(next) {
				events = append(events, open.endedAs(agent.Interrupted))
			}
			events = append(events, next.Event)
		}
		if next.Type == agent.Prompted || next.Background {
			open = &signals[i]
		} else if next.Type != agent.Asked {
			open = nil
		}
	}
	return events, open
}

func (s signal) isFinal() bool { return s.Type == agent.TurnEnded && !s.Background }

// isCutShortBy finds an Esc that a person followed up before anybody looked. A prompt that was only queued
// carries the running turn's name.
func (s signal) isCutShortBy(next signal) bool {
	newTurn := next.Type == agent.Prompted && s.Turn != "" && next.Turn != "" && next.Turn != s.Turn
	return s.Type == agent.Prompted && (newTurn || next.Type == agent.Opened)
}

func (s signal) endedAs(end agent.EventType) agent.Event {
	return agent.Event{Type: end, At: time.Now(), Key: s.Key + "+end", Conversation: s.Conversation, Turn: s.Turn, Text: s.Text}
}

func (s status) restsAfter(open signal, lastSignal time.Time) bool {
	resting := s.Status == idle || s.Status == shell && !open.Background
	return resting && time.Since(lastSignal) > settling && time.Since(time.UnixMilli(s.StatusUpdatedAt)) > settling
}

// silentEnd explains why the CLI is at rest although no hook has ended the work.
func silentEnd(in agent.Instance, open signal) agent.Event {
	if open.Background { // it was stopped, so no turn will follow
		return open.endedAs(agent.TurnEnded)
	}
	// The CLI does not wait for its StopFailure hook, which a loaded machine may start late.
	if code, failed := lastFailure(in, open.Conversation, open.At); failed {
		event := open.endedAs(agent.Failed)
		event.Reason, event.Text = failureReason(code), code
		return event
	}
	return open.endedAs(agent.Interrupted)
}
