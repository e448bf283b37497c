package codex

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

// Besides its rollouts, a cursor holds two times: when it was made, and when the first cursor of its chain was.
// A rollout that is opened later brings old records with it, and only their times tell them from new ones.
const (
	timeKey  = "time"
	sinceKey = "since"
)

// provisionalKey holds the time of the last turn's end that was reported while its commands still ran.
const provisionalKey = "provisional"

func cursorNow(in agent.Instance) agent.Cursor {
	now := time.Now().UnixMilli()
	return agent.Cursor{timeKey: now, sinceKey: now}.Mark(look(in).rollouts()...)
}

func watchedPaths(in agent.Instance) []string { return pathsToWatch(in, runtime.GOOS) }

// pathsToWatch names no folder except on Linux. Elsewhere, watching a folder opens every file in it, so the waiter
// would hold other agents' conversations, and their purge would be refused.
func pathsToWatch(in agent.Instance, system string) []string {
	running := look(in)
	if system != "linux" {
		return running.rollouts()
	}
	paths := append(running.rollouts(), filepath.Join(home(in), lockFolder))
	if len(paths) <= len(running.threads) { // A first prompt will make a rollout, and writes to the databases too.
		paths = append(paths, home(in), filepath.Join(home(in), "sessions", time.Now().Format("2006/01/02")))
	}
	return paths
}

// readEvents reads the rollouts of the main conversations.
func readEvents(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	running := look(in)
	var events []agent.Event
	next := after.Mark()
	next[timeKey] = time.Now().UnixMilli()
	for _, rollout := range knownRollouts(in, running, after) {
		opening := readHeader(rollout)
		if opening.ID == "" || opening.isSubAgent() {
			next[rollout] = after[rollout] // named for Tokens
			continue
		}
		found, read, err := next.Read(rollout, func(line []byte) (agent.Event, bool) {
			event, ok := parseEvent(line)
			event.Conversation = opening.ID
			return event, ok && event.At.UnixMilli() >= after[sinceKey]
		})
		if err != nil {
			return nil, after, err
		}
		if last := len(found) - 1; last >= 0 && found[last].Type == agent.TurnEnded {
			found = append(found[:last], holdBackEnd(in, found[last], rollout, read)...)
		}
		events, next = append(events, found...), read
	}
	slices.SortStableFunc(events, func(a, b agent.Event) int { return a.At.Compare(b.At) })
	return events, next, nil
}

// holdBackEnd returns what can be reported now of a turn's end. No turn follows background work, so while any goes on,
// the cursor is moved back for the end to be read again.
func holdBackEnd(in agent.Instance, end agent.Event, rollout string, cursor agent.Cursor) []agent.Event {
	running := look(in)
	inTurn := running.isInTurn()
	if !inTurn && !running.hasCommands() {
		return []agent.Event{end}
	}
	cursor[rollout] = end.Offset
	if inTurn || cursor[provisionalKey] == end.At.UnixMilli() {
		return nil
	}
	cursor[provisionalKey] = end.At.UnixMilli()
	end.Key += "+commands"
	end.Background, end.OnlyCommands = true, true
	return []agent.Event{end}
}

// knownRollouts adds to the open rollouts those that the CLI has closed since the cursors were taken.
func knownRollouts(in agent.Instance, running process, cursors ...agent.Cursor) []string {
	paths := running.rollouts()
	for _, cursor := range cursors {
		paths = slices.AppendSeq(paths, maps.Keys(cursor))
	}
	if running.pid == 0 && agent.IsUUID(in.ConversationID) {
		paths = append(paths, rolloutsOf(in, in.ConversationID)...)
	}
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(paths, func(path string) bool {
		id := rolloutID(path)
		repeated := seen[id]
		seen[id] = true
		return repeated
	})
}

func countTokens(in agent.Instance, from, to agent.Cursor) (total int64, known bool) {
	// A sub-agent's rollout may repeat its parent's records.
	counted := map[string]bool{}
	for _, rollout := range knownRollouts(in, look(in), from, to) {
		_, err := statefile.Scan(rollout, from[rollout], func(line []byte, _ int64) {
			found, ok := decode(line, "token_usage_record")
			at := found.Timestamp.UnixMilli()
			if ok && at > from[timeKey] && at <= to[timeKey] && !counted[found.Payload.Response] {
				total += found.Payload.Usage.Total
				counted[found.Payload.Response] = found.Payload.Response != ""
			}
		})
		if err != nil {
			return 0, false
		}
		known = known || !agent.Modified(rollout).IsZero()
	}
	return total, known
}
