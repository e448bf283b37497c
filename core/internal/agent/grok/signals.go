package grok

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

const updatesFile = "updates.jsonl"

// transcripts lists the updates of each session that the process has open. A person can switch between them unseen.
func transcripts(in agent.Instance) (paths []string) {
	ids := []string{in.ConversationID}
	for _, visit := range listVisits(in) {
		ids = append(ids, visit.ID)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		for _, dir := range sessionDirs(in, id) {
			paths = append(paths, filepath.Join(dir, updatesFile))
		}
	}
	return paths
}

// cursorNow is the end of each transcript and of both logs.
func cursorNow(in agent.Instance) agent.Cursor {
	return agent.Cursor{}.Mark(append(transcripts(in), processLog(in), agent.SignalLog(in.StateDir))...)
}

// watchedPaths leaves out the process log, which every grok on the machine keeps busy.
func watchedPaths(in agent.Instance) (dirs []string) {
	for _, path := range transcripts(in) {
		dirs = append(dirs, filepath.Dir(path))
	}
	return dirs
}

// readEvents reads the current session's transcript.
func readEvents(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	grok, _ := processOf(in)
	latest, _ := agent.Latest(processLog(in), func(line []byte) (logEntry, bool) {
		return grok.entry(line, created, loaded, prompted)
	})
	id := cmp.Or(latest.SID, in.ConversationID)
	// The log is read first, so that no cancellation is seen before the prompt that it cancels.
	events, next, err := rewinds(processLog(in), grok, id, after)
	if dirs := sessionDirs(in, id); err == nil && len(dirs) > 0 {
		var turns []agent.Event
		turns, next, err = readUpdates(filepath.Join(dirs[0], updatesFile), next)
		if last := len(turns) - 1; last >= 0 && turns[last].Type == agent.TurnEnded {
			stops, _, _ := agent.Recorded(in, after) // Without them, the closing text stays in one piece.
			turns = append(turns[:last], splitAtStops(turns[last], stops)...)
		}
		events = append(turns, events...)
	}
	for i := range events {
		events[i].Conversation, events[i].Key = id, id+"/"+events[i].Key
	}
	slices.SortStableFunc(events, func(a, b agent.Event) int { return a.At.Compare(b.At) })
	return events, next, err
}

// rewinds finds the turns that were cancelled before the model's first word. Their transcript shows no end.
func rewinds(log string, grok process, id string, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	if info, err := os.Stat(log); err == nil && info.Size() < after[log] {
		after = after.Mark(log) // trimmed
	}
	return after.Read(log, func(line []byte) (agent.Event, bool) {
		entry, found := grok.entry(line, rewound)
		isRewind := found && entry.SID == id && entry.Ctx.Disposition == "rewound"
		return agent.Event{Type: agent.Interrupted, At: entry.TS}, isRewind
	})
}

// countTokens adds up the usage that grok records at the end of each turn.
func countTokens(_ agent.Instance, from, to agent.Cursor) (total int64, known bool) {
	for path, end := range to {
		if filepath.Base(path) != updatesFile {
			continue
		}
		_, _ = statefile.Scan(path, from[path], func(line []byte, at int64) {
			if update := decode(line); at < end && update.Type == turnCompleted && update.Usage != nil {
				total, known = total+update.Usage.TotalTokens, true
			}
		})
	}
	return total, known
}
