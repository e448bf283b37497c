package claude

import (
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// saidBudget bounds the memory for one turn's messages, of which the latest are kept. It is about a million tokens.
const saidBudget = 4 * text.MiB

// withEarlierMessages puts before each end of a turn what the model said during that turn. The Stop hook carries only
// the closing message, so the others come from the transcript.
func withEarlierMessages(in agent.Instance, after agent.Cursor, signals, events []agent.Event) (all []agent.Event) {
	for _, event := range events {
		if event.Type == agent.TurnEnded {
			if began, found := promptBefore(signals, event); found {
				all = append(all, earlierMessages(in, after, began, event)...)
			}
		}
		all = append(all, event)
	}
	return all
}

// promptBefore is the time of the prompt that an end of a turn answers.
func promptBefore(signals []agent.Event, end agent.Event) (time.Time, bool) {
	for _, signal := range slices.Backward(signals) {
		if signal.Type == agent.Prompted && signal.Offset < end.Offset {
			return signal.At, true
		}
	}
	return time.Time{}, false
}

// earlierMessages goes by the records' times. The transcript lags, so the verdict of the job before may lie after
// the cursor.
func earlierMessages(in agent.Instance, after agent.Cursor, began time.Time, end agent.Event) (said []agent.Event) {
	awaitTranscript(in, began, end)
	answerID, size := "", 0
	for _, path := range mainTranscripts(in, end.Conversation) {
		// Without the transcript, the closing message alone is the report.
		_, _ = statefile.Scan(path, after[path], func(line []byte, _ int64) {
			found, ok := parseReply(line)
			if !ok || found.Failed || found.Timestamp.Before(began) || found.Timestamp.After(end.At) {
				return
			}
			// Each block of an answer has a record of its own.
			if len(said) == 0 || found.Message.ID != answerID {
				answerID = found.Message.ID
				for ; size > saidBudget && len(said) > 1; said = said[1:] {
					size, said[0] = size-len(said[0].Text), agent.Event{}
				}
				said = append(said, agent.Event{
					Type: agent.Said, At: found.Timestamp, Conversation: end.Conversation, Final: true,
				})
			}
			message := &said[len(said)-1]
			size -= len(message.Text)
			for _, block := range found.Message.Content {
				message.Text = strings.TrimSpace(message.Text + "\n" + block.Text)
				message.Final = message.Final && block.Type != "tool_use"
			}
			size += len(message.Text)
		})
	}
	return slices.DeleteFunc(said, func(message agent.Event) bool {
		return message.Text == "" || message.Text == strings.TrimSpace(end.Text)
	})
}
