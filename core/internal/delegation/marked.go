package delegation

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// An agent that edits files may end a turn in mid-work, so the end of a turn does not make its words a report.
// A mark on a message says what `mam job done` says, and costs no request to the model.
var (
	reportMark = text.Pattern("(?m)^[ \t#*_`]*\\[REPORT\\][*_`:]*[ \t]*\r?\n?")
	// A model that asks or rebuts means to be heard, even if it forgets the mark.
	answerTag = text.Pattern(`(?im)^\W*\[(?:QUESTION|REBUT)\b`)

	errUnmarked = fmt.Errorf("%w, and no message began with the line [REPORT]", errUnwritten)
)

// reportOf is the report in a turn that is over, or else why there is none.
func reportOf(job Job, seen evidence, turn []agent.Event) (string, error) {
	if job.ByMessage {
		return reportInMessages(turn)
	} else if !job.ByMarkedMessage {
		return seen.report, seen.reportProblem
	}
	said, problem := markedReport(job.Kind, turn)
	switch written := seen.reportProblem == nil; {
	case problem != nil && !errors.Is(seen.reportProblem, errUnwritten):
		return seen.report, seen.reportProblem
	case !written || strings.Contains(said, strings.TrimSpace(seen.report)):
		return said, problem
	case strings.HasSuffix(strings.TrimSpace(seen.report), strings.TrimSpace(said)):
		return seen.report, nil
	}
	// The agent has both written a report and given one, and either may hold what matters.
	return checkedReport([]message{{text: seen.report}, {text: said}})
}

// markedReport runs from the last marked message to the end of the turn. A verdict or a ruling needs no mark, and is
// chosen with the same care as a read-only agent's.
func markedReport(kind Kind, turn []agent.Event) (string, error) {
	messages := messagesIn(turn)
	first := lastMatch(messages, reportMark())
	judging := kind == Review || kind == Adjudicate || kind == Arbitrate
	switch {
	case judging && slices.ContainsFunc(messages, func(m message) bool { return m.decision() != "" }):
		messages = chooseReport(messages)
	case first >= 0:
		messages = withEarlierTags(messages, first)
	case lastMatch(messages, answerTag()) >= 0:
		messages = chooseReport(messages)
	default:
		return "", errUnmarked
	}
	for i, part := range messages {
		if at := reportMark().FindStringIndex(part.text); at != nil {
			messages[i].text = strings.TrimLeft(part.text[:at[0]]+part.text[at[1]:], "\r\n")
		}
	}
	return checkedReport(messages)
}

// lastMatch is -1 if no message matches.
func lastMatch(messages []message, pattern *regexp.Regexp) int {
	for i, said := range slices.Backward(messages) {
		if pattern.MatchString(said.text) {
			return i
		}
	}
	return -1
}
