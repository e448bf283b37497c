package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

// reply is a transcript's record of one block of the model's answer.
type reply struct {
	Type      string
	Timestamp time.Time
	Failed    bool `json:"isApiErrorMessage"`
	Error     string
	Message   struct {
		ID    string
		Usage struct {
			Input        int64 `json:"input_tokens"`
			CacheWritten int64 `json:"cache_creation_input_tokens"`
			CacheRead    int64 `json:"cache_read_input_tokens"`
			Output       int64 `json:"output_tokens"`
		}
	}
}

func eachReply(path string, offset int64, visit func(reply)) error {
	_, err := statefile.Scan(path, offset, func(line []byte, _ int64) {
		var found reply
		if bytes.Contains(line, []byte(`"type":"assistant"`)) && json.Unmarshal(line, &found) == nil && found.Type == "assistant" {
			visit(found)
		}
	})
	return err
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
		all = append(append(all, main), agent.Glob(main[:len(main)-len(".jsonl")], "subagents/*.jsonl", "subagents/*/*/*.jsonl")...)
	}
	return all
}

// Tokens implements agent.Signals. It goes by the records' times, since the CLI writes them a moment late and
// a conversation that is opened or forked in between brings old ones with it.
func (k Kind) Tokens(in agent.Instance, from, to agent.Cursor) (total int64, known bool) {
	ids := map[string]bool{in.ConversationID: true}
	for _, visit := range k.Visited(in) {
		ids[visit.ID] = true
	}
	// Each block of an answer repeats the answer's usage as it stood then.
	answers := map[string]int64{}
	for id := range ids {
		for _, path := range transcripts(in, id) {
			err := eachReply(path, from[path], func(found reply) {
				if at, used := found.Timestamp.UnixMilli(), found.Message.Usage; at > from[timeKey] && at <= to[timeKey] {
					answers[found.Message.ID] = max(answers[found.Message.ID], used.Input+used.CacheWritten+used.CacheRead+used.Output)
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

// lastFailure is the error code of the last answer, if that was an API error and came after since.
func lastFailure(in agent.Instance, id string, since time.Time) (code string, failed bool) {
	const tail = 256 << 10
	for _, path := range mainTranscripts(in, id) {
		if info, err := os.Stat(path); err == nil {
			_ = eachReply(path, max(0, info.Size()-tail), func(found reply) {
				code, failed = found.Error, found.Failed && found.Timestamp.After(since)
			})
		}
	}
	return code, failed
}
