package delegation

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// message is one thing that the model wrote during a job.
type message struct {
	text string
	// final marks a message with which the model meant to end its turn.
	final bool
}

const decisionSyntax = `(?i)\[(?:VERDICT|ADJUDICATION|ARBITRATION):\s*([^\]\n]*)\]`

// These patterns only choose which messages make up a report. The loop's own parser decides what the report says.
var (
	decisionTag  = text.Pattern(decisionSyntax)
	tagLine      = text.Pattern(`^\W*` + decisionSyntax + `\W*$`)
	approvingTag = []string{"PASS", "SUSTAINED", "CREATOR"}
	requestTag   = text.Pattern(`(?im)^[ \t*_-]*(\[(?:QUESTION|REBUT|ESCALATE|NEEDS)\b[^\]\n]*\])`)

	// A negation such as "no failures" is harmless, although it holds a word of doubt.
	negation = text.Pattern(`(?i)\b(no|0|without|nothing) +\w+( +(issue|problem|error|bug|fail)\w*)?|` +
		`\bzero +(issue|problem|error|bug|fail)\w*`)
	strongDoubt = text.Pattern(`(?i)not pass|retract|withdraw|reject|reconsider|take .{0,20}back|changed? my|` +
		`\bfail|broken|wrong|incorrect|\bbugs?\b|blocking|blocker|\[finding|panic|crash|regress|\bleak|\brace\b|` +
		`timed out|must not|do(n't| not) merge`)
	slightDoubt = text.Pattern(`(?i)error|problem|issue|actually|however|\b(but|wait|not)\b|n't|\n`)
	// Those two read only English. Words in any other language might take an approval back, so they count as doubt.
	otherLetter = text.Pattern(`[^\P{L}A-Za-z]`)
	englishWord = text.Pattern(`(?i)\b(the|that|this|it|my|and|nothing|above|done|ok|okay|yes|thanks|` +
		`complete|finished|noted|stands|passed|fine|good)\b`)
)

// reportInMessages finds the report of an agent that answers by message, in the signals up to the end of its turn.
// The report is usually the closing message. But a model may write its review, call one more tool or be sent back to
// work by a hook, and close with a few words that must not take the review's place.
func reportInMessages(signals []agent.Event) (string, error) {
	return checkedReport(chooseReport(messagesIn(signals)))
}

func chooseReport(messages []message) []message {
	last := lastOfReport(messages)
	return withEarlierTags(messages[:last+1], firstOfReport(messages, last))
}

// withEarlierTags is the messages from first on, after each earlier one with a tag that they do not repeat.
func withEarlierTags(messages []message, first int) []message {
	if first == 0 {
		return messages
	}
	var kept []message
	known := map[string]bool{}
	for i, said := range slices.Backward(messages) {
		// An earlier report that ends in a decision was whole, and the model has replaced it.
		if i < first && said.decision() != "" {
			continue
		}
		before := len(known)
		for _, tag := range requestTag().FindAllStringSubmatch(said.text, -1) {
			known[tag[1]] = true
		}
		if i >= first || len(known) > before {
			kept = append(kept, said)
		}
	}
	slices.Reverse(kept)
	return kept
}

func checkedReport(messages []message) (string, error) {
	var parts []string
	for _, part := range messages {
		parts = append(parts, part.text)
	}
	report := strings.Join(parts, "\n\n")
	switch {
	case strings.TrimSpace(report) == "":
		return "", errors.New("the final message is empty")
	case len(report) > ReportLimit:
		return "", fmt.Errorf("the final message has %d bytes, which is over the limit of 16 MiB", len(report))
	}
	return report, nil
}

// messagesIn lists the model's messages in order. Some CLIs signal the closing one twice.
func messagesIn(signals []agent.Event) (messages []message) {
	for _, signal := range signals {
		if signal.Type == agent.Said || signal.Type == agent.TurnEnded {
			messages = append(messages, message{text: signal.Text, final: signal.Final})
		}
	}
	return slices.CompactFunc(messages, func(a, b message) bool { return a.text == b.text })
}

// decision is the value of the tag on the message's last line, or else empty.
func (m message) decision() string {
	text := strings.TrimSpace(m.text)
	if match := tagLine().FindStringSubmatch(text[strings.LastIndexByte(text, '\n')+1:]); match != nil {
		return strings.ToUpper(match[1])
	}
	return ""
}

// lastOfReport is the index of the last message with a decision, unless the words after it put that decision in doubt.
// Then the closing words are the report. They hold no decision, so the loop asks the agent again.
func lastOfReport(messages []message) int {
	closing := len(messages) - 1
	for i, decided := range slices.Backward(messages) {
		if decided.decision() == "" {
			continue
		}
		if slices.ContainsFunc(messages[i+1:], decided.isDoubtedBy) {
			return closing
		}
		return i
	}
	return closing
}

// isDoubtedBy is strict about an approval, since keeping one that the model has taken back would approve falsely.
func (m message) isDoubtedBy(later message) bool {
	for _, mention := range decisionTag().FindAllStringSubmatch(later.text, -1) {
		if strings.ToUpper(mention[1]) != m.decision() {
			return true
		}
	}
	if !slices.Contains(approvingTag, m.decision()) {
		return false
	}
	if said := decisionTag().ReplaceAllString(later.text, "ok"); otherLetter().MatchString(said) ||
		!englishWord().MatchString(said) && strings.TrimSpace(said) != "" {
		return true
	}
	words := negation().ReplaceAllString(strings.TrimSpace(later.text), "")
	// A model that had not ended its turn was still checking, so what it says next counts for more.
	return strongDoubt().MatchString(words) || !m.final && slightDoubt().MatchString(words)
}

// firstOfReport is the index of the message with the report's body, which is not always the one with its decision.
// One line before a tool call only says what the model is about to do, and is left out.
func firstOfReport(messages []message, last int) int {
	first, decision := last, messages[last].decision()
	for i, earlier := range slices.Backward(messages[:last]) {
		if earlier.decision() != "" && earlier.decision() != decision {
			break // The model has replaced that report with another.
		}
		severalLines := strings.Contains(strings.TrimSpace(earlier.text), "\n")
		longest := len(earlier.text) > len(messages[first].text)
		if longest && (severalLines || earlier.final) || earlier.final && decision == "" {
			first = i
		}
	}
	return first
}
