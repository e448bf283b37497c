package host

import (
	"errors"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// These methods make the host a listener. Each holds the lock, since the library calls them concurrently.

// update shows what the agent does, and adds it to the turn. Between turns it shows a reopened conversation's history.
func (h *host) update(notification sdk.SessionNotification) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.turn
	t.heard, t.lastStray = time.Now(), ""
	if h.session != "" && string(notification.SessionId) != h.session {
		return
	}
	switch update := notification.Update; {
	case update.UserMessageChunk != nil && !h.prompted:
		h.terminal.notef("prompt: %s", textOf(update.UserMessageChunk.Content))
	case update.AgentMessageChunk != nil:
		piece := textOf(update.AgentMessageChunk.Content)
		h.said(t.addText(*update.AgentMessageChunk, piece))
		if startsWith(piece, t.habits.NoticePrefix) {
			h.terminal.notef("%s", piece)
		} else if t.fault == nil {
			h.terminal.stream(piece)
		}
	case update.ToolCall != nil:
		call := update.ToolCall
		h.said(t.takeMessage())
		t.refused, t.reported = nil, nil
		t.addToCall(sdk.ToolCallUpdate{
			ToolCallId: call.ToolCallId, Kind: sdk.PatchSet(call.Kind), Title: sdk.PatchSet(call.Title),
			Status: sdk.PatchSet(call.Status), Locations: sdk.PatchSet(call.Locations),
			RawInput: sdk.PatchSet(call.RawInput), Content: sdk.PatchSet(call.Content),
		})
		h.terminal.notef("%s", call.Title)
	case update.ToolCallUpdate != nil:
		call := update.ToolCallUpdate
		t.addToCall(sdk.ToolCallUpdate{
			ToolCallId: call.ToolCallId, Kind: call.Kind, Title: call.Title, Status: call.Status,
			Locations: call.Locations, RawInput: call.RawInput, Content: call.Content,
		})
	}
}

func textOf(content sdk.ContentBlock) string {
	if content.Text == nil {
		return ""
	}
	return content.Text.Text
}

// said records a message that is not the turn's last.
func (h *host) said(message string) {
	if h.prompted && strings.TrimSpace(message) != "" {
		h.record(agent.Event{Type: agent.Said, Conversation: h.session, Text: message})
	}
}

// permit answers at once, so that no request waits for a person.
func (h *host) permit(request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.turn
	t.heard, t.lastStray = time.Now(), ""
	if t.cancelling {
		return cancelled()
	}
	h.said(t.takeMessage())
	call := t.addToCall(request.ToolCall)
	switch {
	case t.habits.PlanTool != "" && call.title == t.habits.PlanTool:
		t.refused = nil
	case isQuestion(*call, request.Options):
		t.refused = errors.New("nobody is here to answer a question")
	default:
		t.refused = h.config.Rules.refusal(*call, h.config.Dir)
	}
	if t.refused != nil {
		call.ended = true
		h.terminal.notef("refused %s: %v", call.title, t.refused)
		return pick(request.Options, sdk.PermissionOptionKindRejectOnce)
	}
	return pick(request.Options, sdk.PermissionOptionKindAllowOnce)
}

func (h *host) stray(line string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.turn
	if t.straySize += len(line); t.straySize <= strayLimit || t.lastStray == "" {
		t.lastStray = text.Line(text.Shorten(line, longestLine), 200)
		h.terminal.stream(line)
	}
}

func (h *host) lost(cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.turn.fault = cause
}
