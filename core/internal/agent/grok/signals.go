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
func (k Kind) transcripts(in agent.Instance) (paths []string) {
	ids := []string{in.ConversationID}
	for _, visit := range k.Visited(in) {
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

// Hook is never called.
func (Kind) Hook([]byte) []agent.Event { return nil }

// Now is the end of the process log and of each transcript.
func (k Kind) Now(in agent.Instance) agent.Cursor {
	return agent.Cursor{}.Mark(append(k.transcripts(in), processLog(in))...)
}

// Watch leaves out the process log, which every grok on the machine keeps busy.
func (k Kind) Watch(in agent.Instance) (dirs []string) {
	for _, path := range k.transcripts(in) {
		dirs = append(dirs, filepath.Dir(path))
	}
	return dirs
}

// Events reads the current session's transcript.
func (Kind) Events(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	grok, _ := processOf(in)
	latest, _ := agent.Latest(processLog(in), func(line []byte) (logEntry, bool) { return grok.entry(line, created, loaded, prompted) })
	id := cmp.Or(latest.SID, in.ConversationID)
	// The log is read first, so that no cancellation is seen before the prompt that it cancels.
	events, next, err := rewinds(processLog(in), grok, id, after)
	if dirs := sessionDirs(in, id); err == nil && len(dirs) > 0 {
		var turns []agent.Event
		turns, next, err = readUpdates(filepath.Join(dirs[0], updatesFile), next)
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
		return agent.Event{Type: agent.Interrupted, At: entry.TS}, found && entry.SID == id && entry.Ctx.Disposition == "rewound"
	})
}

// Tokens are recorded at the end of each turn.
func (Kind) Tokens(_ agent.Instance, from, to agent.Cursor) (total int64, known bool) {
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
