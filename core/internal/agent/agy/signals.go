package agy

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// transcriptFile is the one of the two transcripts that does not cut long messages short.
const transcriptFile = "transcript_full.jsonl"

// current is the conversation on screen and its transcript. Both are empty before the first prompt.
func current(in agent.Instance) (id, transcript string) {
	id, found := agent.Latest(processLog(in), shown)
	if !found {
		return "", ""
	}
	return id, filepath.Join(home(in), "brain", id, ".system_generated", "logs", transcriptFile)
}

// cursorNow is the end of the process log and of the transcript.
func cursorNow(in agent.Instance) agent.Cursor {
	_, transcript := current(in)
	return agent.Cursor{}.Mark(processLog(in), transcript)
}

// watchedPaths is the transcript's folder.
func watchedPaths(in agent.Instance) []string {
	if id, transcript := current(in); id != "" {
		return []string{filepath.Dir(transcript)}
	}
	return nil
}

// readEvents reads the process log first and lists it last, so that no abort comes before the prompt that it ends.
func readEvents(in agent.Instance, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	id, transcript := current(in)
	if id == "" {
		return nil, after, nil
	}
	aborts, next, err := after.Read(processLog(in), func(line []byte) (agent.Event, bool) { return abort(line, id) })
	if err != nil {
		return nil, after, err
	}
	events, next, err := readSteps(transcript, next)
	events = append(events, aborts...)
	for i := range events {
		events[i].Conversation, events[i].Key = id, id+"/"+events[i].Key
	}
	return events, next, err
}

// step is one line of a transcript.
type step struct {
	Type, Status, Content string
	At                    time.Time  `json:"created_at"`
	ToolCalls             []struct{} `json:"tool_calls"`
	Input                 int64      `json:"input_tokens"`
	Cached                int64      `json:"cache_read_tokens"`
	Output                int64      `json:"output_tokens"`
}

func decode(line []byte) (s step) {
	if json.Unmarshal(line, &s) != nil {
		return step{}
	}
	return s
}

// The cursor carries a key for each background task that has not ended.
const taskKey = "task:"

var backgroundTask = text.Pattern(`background task with task id: (\S+)`)

func readSteps(transcript string, after agent.Cursor) ([]agent.Event, agent.Cursor, error) {
	tasks := agent.Cursor{}
	maps.Copy(tasks, after)
	maps.DeleteFunc(tasks, func(key string, _ int64) bool { return !strings.HasPrefix(key, taskKey) })
	events, next, err := after.Read(transcript, func(line []byte) (agent.Event, bool) {
		switch s := decode(line); {
		case s.Type == "USER_INPUT":
			return agent.Event{Type: agent.Prompted, At: s.At, Job: agent.JobOf(s.Content)}, true
		case s.Type == "PLANNER_RESPONSE":
			event := agent.Event{Type: agent.Said, At: s.At, Text: s.Content}
			if len(s.ToolCalls) == 0 {
				event.Type, event.Background, event.OnlyCommands = agent.TurnEnded, len(tasks) > 0, len(tasks) > 0
			}
			return event, s.Status == "DONE" && s.Content != ""
		case s.Type == "SYSTEM_MESSAGE":
			maps.DeleteFunc(tasks, func(key string, _ int64) bool {
				return strings.Contains(s.Content, `"`+key[len(taskKey):]+`"`)
			})
		case s.Status == "RUNNING":
			if task := backgroundTask().FindStringSubmatch(s.Content); task != nil {
				tasks[taskKey+task[1]] = 0
			}
		}
		return agent.Event{}, false
	})
	maps.DeleteFunc(next, func(key string, _ int64) bool { return strings.HasPrefix(key, taskKey) })
	maps.Copy(next, tasks)
	return events, next, err
}

// countTokens finds no total for the versions whose transcripts have no counts.
func countTokens(_ agent.Instance, from, to agent.Cursor) (total int64, known bool) {
	for path, end := range to {
		if filepath.Base(path) != transcriptFile {
			continue
		}
		_, _ = statefile.Scan(path, from[path], func(line []byte, at int64) {
			if s := decode(line); at < end {
				total += s.Input + s.Cached + s.Output
			}
		})
	}
	return total, total > 0
}

// isInTurn is true from a prompt of this process until the reply to it, or the log's word that the turn was cut short.
func isInTurn(in agent.Instance) bool {
	id, transcript := current(in)
	prompted, _ := agent.Latest(processLog(in), func(line []byte) (bool, bool) {
		_, forwarded := conversationAfter(line, "Forwarding user message to")
		_, aborted := abort(line, id)
		return forwarded, forwarded || aborted
	})
	last, _ := agent.Latest(transcript, func(line []byte) (step, bool) {
		s := decode(line)
		return s, s.Type == "USER_INPUT" || s.Type == "PLANNER_RESPONSE"
	})
	return prompted && (last.Type == "USER_INPUT" || last.Status != "DONE" || len(last.ToolCalls) > 0)
}
