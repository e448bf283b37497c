package agy

import (
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

func processLog(in agent.Instance) string { return filepath.Join(in.StateDir, "agy.log") }

// The log quotes prompts, so a message counts only right after the header of its line.
var logLine = text.Pattern(`^(?:ERROR: logging before google\.Init: )?[IWE]\d{4} [\d:.]+ +\d+ \w+\.go:\d+\] (.*)`)

func message(line []byte) string {
	if match := logLine().FindSubmatch(line); match != nil {
		return string(match[1])
	}
	return ""
}

// conversationAfter finds the ID that follows one of the phrases at the start of a line's message.
func conversationAfter(line []byte, phrases ...string) (string, bool) {
	said := message(line)
	for _, phrase := range phrases {
		if rest, found := strings.CutPrefix(said, phrase+" conversation "); found {
			id, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			return id, agent.IsUUID(id)
		}
	}
	return "", false
}

// shown finds the conversation that comes on screen. A sub-agent's is created, but not shown.
func shown(line []byte) (string, bool) {
	return conversationAfter(line, "Streaming", "Forwarding user message to")
}

// listVisits follows the process log. When asked to resume an ID that it lacks, agy shows a new one.
func listVisits(in agent.Instance) []agent.Visit {
	var visits agent.Visits
	created := map[string]bool{}
	_, _ = statefile.Scan(processLog(in), 0, func(line []byte, _ int64) {
		if id, found := conversationAfter(line, "Created"); found {
			created[id] = true
		} else if id, found := shown(line); found {
			visits = visits.Enter(agent.Visit{ID: id, Began: created[id]})
		}
	})
	return visits
}

// abort finds the ends of a turn that leave no step in the transcript.
func abort(line []byte, current string) (agent.Event, bool) {
	if id, found := conversationAfter(line, "Cancelling in-progress response for"); found {
		return agent.Event{Type: agent.Interrupted}, id == current
	}
	cause, failed := strings.CutPrefix(message(line), "agent executor error: ")
	event := agent.Event{Type: agent.Failed, Reason: agent.Other, Text: cause}
	switch {
	case strings.HasPrefix(cause, "RESOURCE_EXHAUSTED"):
		event.Reason = agent.RateLimit
	case strings.HasPrefix(cause, "UNAUTHENTICATED"), strings.HasPrefix(cause, "PERMISSION_DENIED"):
		event.Reason = agent.Auth
	}
	return event, failed
}
