package host

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/base/text"
)

const (
	// textLimit is that of a report.
	textLimit  = 16 * text.MiB
	strayLimit = text.MiB
	// keptCalls is more than any agent has running at once.
	keptCalls = 256
	// A turn fails after a silence in which no tool runs. A model may think for minutes, but a CLI whose last words
	// were not of the protocol is probably broken.
	silencePatience = 20 * time.Minute
	strayPatience   = 15 * time.Second
)

// turn is what the CLI has sent since a prompt.
type turn struct {
	habits Habits
	// message is the text since the last tool call. textSize counts all text of the turn.
	message   strings.Builder
	messageID sdk.MessageId
	textSize  int
	calls     map[sdk.ToolCallId]*toolCall
	// tokens adds up the usage that a CLI reports along the way.
	tokens int64

	heard time.Time
	// lastStray is set while the CLI's last line was not of the protocol.
	lastStray string
	straySize int
	// refused is why the last request was refused, until the model is heard from again.
	refused error
	// reported is the error that the CLI's last message tells of.
	reported error
	// fault is why the turn has failed, whatever the CLI replies.
	fault      error
	cancelling bool
}

func newTurn(habits Habits) *turn {
	return &turn{habits: habits, calls: map[sdk.ToolCallId]*toolCall{}, heard: time.Now()}
}

// chunkNotes is what CLIs add to a piece of text.
type chunkNotes struct {
	// Reset says that gemini starts the message again, after a broken stream.
	Reset bool
	// Usage is qwen's count for one call of the model.
	Usage struct{ TotalTokens int64 }
	// ParentToolCallID marks the text of a sub-agent.
	ParentToolCallID string
}

// addText takes in a piece of the model's text. If that starts a new message, it returns the one before.
func (t *turn) addText(chunk sdk.SessionUpdateAgentMessageChunk, piece string) (finished string) {
	var notes chunkNotes
	encoded, _ := json.Marshal(chunk.Meta)
	_ = json.Unmarshal(encoded, &notes) // other CLIs may use these names differently
	t.tokens += notes.Usage.TotalTokens
	if piece == "" || notes.ParentToolCallID != "" || t.fault != nil {
		return ""
	}
	if t.textSize += len(piece); t.textSize > textLimit {
		t.fault = errors.New("the agent's answer is over the limit of 16 MiB")
		return ""
	}
	t.reported = nil
	if startsWith(piece, t.habits.ErrorPrefix) {
		t.reported = agentError{words: text.Line(piece, 1000)}
	}
	if startsWith(piece, t.habits.NoticePrefix) && t.message.Len() == 0 {
		return ""
	}
	if notes.Reset {
		t.message.Reset()
	}
	if id := chunk.MessageId; id != nil && *id != t.messageID {
		finished, t.messageID = t.takeMessage(), *id
	}
	t.refused = nil
	t.message.WriteString(piece)
	return finished
}

func startsWith(s, prefix string) bool { return prefix != "" && strings.HasPrefix(s, prefix) }

func (t *turn) takeMessage() string {
	defer t.message.Reset()
	return t.message.String()
}

// addToCall takes in an update of a tool call, and returns all that is known of that call.
func (t *turn) addToCall(update sdk.ToolCallUpdate) *toolCall {
	call := t.calls[update.ToolCallId]
	if call == nil {
		if len(t.calls) >= keptCalls {
			maps.DeleteFunc(t.calls, func(_ sdk.ToolCallId, call *toolCall) bool { return call.ended })
		}
		call = &toolCall{}
		if len(t.calls) < keptCalls {
			t.calls[update.ToolCallId] = call
		}
	}
	call.add(update)
	return call
}

// trouble says why the host should give up on the turn, and is nil while there is no cause.
func (t *turn) trouble(now time.Time) error {
	if t.fault != nil {
		return t.fault
	}
	silence := now.Sub(t.heard)
	for _, call := range t.calls {
		if !call.ended {
			silence = 0
		}
	}
	switch {
	case t.straySize > strayLimit || t.lastStray != "" && silence > strayPatience:
		return fmt.Errorf("the agent printed text that is not of the protocol in place of an answer: %q", t.lastStray)
	case silence > silencePatience:
		return fmt.Errorf("the agent sent nothing for %s", silencePatience)
	}
	return nil
}
