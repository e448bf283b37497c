package grok

import (
	"encoding/json"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
)

// parseHook keeps the message with which the model meant to end its turn.
func parseHook(payload []byte) []agent.Event {
	var stop struct{ LastAssistantMessage string }
	if json.Unmarshal(payload, &stop) != nil || strings.TrimSpace(stop.LastAssistantMessage) == "" {
		return nil
	}
	return []agent.Event{{Type: agent.Said, Text: strings.TrimSpace(stop.LastAssistantMessage)}}
}

// splitAtStops takes a turn's closing text apart again. When a user's Stop hook sends the model back to work, the
// transcript joins the next message to the one before with nothing between them. The hook cuts a long message short,
// so the text is taken apart from its end, where the short replies are.
func splitAtStops(end agent.Event, stops []agent.Event) []agent.Event {
	var messages []string
	rest := end.Text
	for _, stop := range slices.Backward(stops) {
		before, found := strings.CutSuffix(strings.TrimSpace(rest), stop.Text)
		if !found || before == "" {
			break
		}
		messages, rest = append(messages, stop.Text), before
	}
	var events []agent.Event
	for _, message := range slices.Backward(append(messages, rest)) {
		events = append(events, agent.Event{Type: agent.Said, At: end.At, Text: message, Final: true})
	}
	end.Text = events[len(events)-1].Text
	return append(events[:len(events)-1], end)
}
