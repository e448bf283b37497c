package claude

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

// flushPatience bounds how far the transcript lags behind the hooks. The CLI writes it ten times a second.
const flushPatience = 2 * time.Second

// reply is a transcript's record of one block of the model's answer.
type reply struct {
	Type      string
	Timestamp time.Time
	Failed    bool `json:"isApiErrorMessage"`
	Error     string
	Message   struct {
		ID      string
		Stop    string `json:"stop_reason"`
		Content []struct{ Type, Text string }
		Usage   struct {
			Input        int64 `json:"input_tokens"`
			CacheWritten int64 `json:"cache_creation_input_tokens"`
			CacheRead    int64 `json:"cache_read_input_tokens"`
			Output       int64 `json:"output_tokens"`
		}
	}
}

func (r reply) tokens() int64 {
	used := r.Message.Usage
	return used.Input + used.CacheWritten + used.CacheRead + used.Output
}

func parseReply(line []byte) (found reply, ok bool) {
	ok = bytes.Contains(line, []byte(`"type":"assistant"`)) && json.Unmarshal(line, &found) == nil
	return found, ok && found.Type == "assistant"
}

// lastReply is zero for a conversation that has none.
func lastReply(in agent.Instance, id string) (last reply) {
	for _, path := range mainTranscripts(in, id) {
		last, _ = agent.Latest(path, parseReply)
	}
	return last
}

// mainTranscripts searches every project folder: their names are lossy, and a conversation can move between them.
func mainTranscripts(in agent.Instance, id string) []string {
	if !agent.IsUUID(id) {
		return nil
	}
	return agent.Glob(home(in), "projects/*/"+id+".jsonl")
}

// transcripts lists the conversation's transcript and its sub-agents'.
func transcripts(in agent.Instance, id string) []string {
	var all []string
	for _, main := range mainTranscripts(in, id) {
		subAgents := agent.Glob(strings.TrimSuffix(main, ".jsonl"), "subagents/*.jsonl", "subagents/*/*/*.jsonl")
		all = append(append(all, main), subAgents...)
	}
	return all
}

// countTokens goes by the records' times, since the CLI writes them a moment late and
// a conversation that is opened or forked in between brings old ones with it.
func countTokens(in agent.Instance, from, to agent.Cursor) (total int64, known bool) {
	awaitLastReply(in, from)
	ids := map[string]bool{in.ConversationID: true}
	for _, id := range in.Earlier {
		ids[id] = true
	}
	for _, visit := range listVisits(in) {
		ids[visit.ID] = true
	}
	// Each block of an answer repeats the answer's usage as it stood then.
	answers := map[string]int64{}
	for id := range ids {
		for _, path := range transcripts(in, id) {
			past := false
			_, err := statefile.Scan(path, from[path], func(line []byte, _ int64) {
				if past { // later jobs' records are not worth parsing
					return
				}
				found, ok := parseReply(line)
				past = ok && found.Timestamp.UnixMilli() > to[timeKey]+flushPatience.Milliseconds()
				if at := found.Timestamp.UnixMilli(); ok && at > from[timeKey] && at <= to[timeKey] {
					answers[found.Message.ID] = max(answers[found.Message.ID], found.tokens())
				}
			})
			if err != nil {
				return 0, false
			}
			known = true
		}
	}
	for _, tokens := range answers {
		total += tokens
	}
	return total, known
}

// awaitLastReply gives the transcript a moment to catch up with a turn that the hooks say has ended.
func awaitLastReply(in agent.Instance, from agent.Cursor) {
	signals, _, _ := agent.Recorded(in, from)
	if len(signals) < 2 || signals[len(signals)-1].Type != agent.TurnEnded {
		return
	}
	// Background work makes several turns of one job, each with a last reply.
	awaitTranscript(in, signals[len(signals)-2].At, signals[len(signals)-1])
}

// awaitTranscript returns once the transcript holds the closing reply of the turn from began to end.
func awaitTranscript(in agent.Instance, began time.Time, end agent.Event) {
	began = began.Truncate(time.Millisecond)
	for ; time.Since(end.At) < flushPatience; time.Sleep(2 * time.Millisecond) {
		last := lastReply(in, end.Conversation)
		if !last.Timestamp.Before(began) && last.Message.Stop != "tool_use" {
			return
		}
	}
}
