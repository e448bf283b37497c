package claude

import (
	"time"

	"multi-agent-mux/core/internal/agent"
)

// Besides its files, a cursor holds the time, and where in the signal log the turn that is still open began.
const (
	timeKey = "time"
	turnKey = "turn"
)

// settling is how long the CLI must have been at rest before the lack of a hook call means anything.
const settling = 1500 * time.Millisecond

func cursorNow(in agent.Instance) agent.Cursor {
	cursor := agent.Cursor{timeKey: time.Now().UnixMilli()}.Mark(agent.SignalLog(in.StateDir))
	return cursor.Mark(transcripts(in, ownStatus(in).SessionID)...)
}

func watchedPaths(in agent.Instance) []string { return []string{statusFolder(in)} }

// readEvents adds to the signal log the ends of turn that fire no hook.
func readEvents(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	// The status comes first: the CLI comes to rest only after its Stop hooks have run.
	current, log := ownStatus(in), agent.SignalLog(in.StateDir)
	from, reopened := after[turnKey]
	if !reopened {
		from = after[log]
	}
	signals, read, err := agent.Recorded(in, agent.Cursor{log: from})
	if err != nil {
		return nil, after, err
	}
	signals, end := withoutFalseEnds(signals), read[log]
	// Another Stop hook may yet send the model back to work.
	last := len(signals) - 1
	if last >= 0 && endsWork(signals[last]) && current.Status == busy && in.Process().Alive() {
		signals, end = signals[:last], signals[last].Offset
	}
	events, open := follow(signals, after[log])
	if open != nil && current.restsAfter(*open, signals[len(signals)-1].At) {
		events, open = append(events, silentEnd(in, *open)), nil
	}
	events = withEarlierMessages(in, after, signals, events)
	next := after.Mark()
	next[log], next[timeKey] = max(end, after[log]), time.Now().UnixMilli()
	if delete(next, turnKey); open != nil {
		next[turnKey] = open.Offset
	}
	return events, next, nil
}

// withoutFalseEnds drops each Stop after which the same turn went on.
func withoutFalseEnds(signals []agent.Event) (kept []agent.Event) {
	for i, signal := range signals {
		wentOn := i+1 < len(signals) && signal.Turn != "" && signals[i+1].Turn == signal.Turn
		if !endsWork(signal) || !wentOn {
			kept = append(kept, signal)
		}
	}
	return kept
}

// follow returns the events from the offset on, and the signal after which work is still under way, if any is.
func follow(signals []agent.Event, from int64) (events []agent.Event, open *agent.Event) {
	for i, next := range signals {
		if next.Offset >= from {
			if open != nil && cutsShort(next, *open) {
				events = append(events, endOf(*open, agent.Interrupted))
			}
			events = append(events, next)
		}
		if next.Type == agent.Prompted || next.Background {
			open = &signals[i]
		} else if next.Type != agent.Asked {
			open = nil
		}
	}
	return events, open
}

// endsWork is true for the end of a turn that leaves no sub-agent at work.
func endsWork(event agent.Event) bool {
	return event.Type == agent.TurnEnded && (!event.Background || event.OnlyCommands)
}

// cutsShort finds an Esc that a person followed up before anybody looked. A prompt that was only queued
// carries the running turn's name.
func cutsShort(next, open agent.Event) bool {
	newTurn := next.Type == agent.Prompted && open.Turn != "" && next.Turn != "" && next.Turn != open.Turn
	return open.Type == agent.Prompted && (newTurn || next.Type == agent.Opened)
}

func endOf(open agent.Event, end agent.EventType) agent.Event {
	return agent.Event{
		Type: end, At: time.Now(), Key: open.Key + "+end",
		Conversation: open.Conversation, Turn: open.Turn, Text: open.Text,
	}
}

func (s status) restsAfter(open agent.Event, lastSignal time.Time) bool {
	resting := s.Status == idle || s.Status == shell && !open.Background
	return resting && time.Since(lastSignal) > settling && time.Since(time.UnixMilli(s.StatusUpdatedAt)) > settling
}

// silentEnd explains why the CLI is at rest although no hook has ended the work.
func silentEnd(in agent.Instance, open agent.Event) agent.Event {
	if open.Background { // That work was stopped, so no turn will follow.
		return endOf(open, agent.TurnEnded)
	}
	// The CLI does not wait for its StopFailure hook, which a loaded machine may start late.
	if last := lastReply(in, open.Conversation); last.Failed && last.Timestamp.After(open.At) {
		event := endOf(open, agent.Failed)
		event.Reason, event.Text = failureReason(last.Error), last.Error
		return event
	}
	return endOf(open, agent.Interrupted)
}
