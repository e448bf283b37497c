package loop

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/text"
)

// pullRequestLimit is how many characters GitHub takes in a description, less some for the author's own.
const pullRequestLimit = 60_000

// Summary is the run as Markdown for a pull request. Whatever an agent or a user wrote is in a code block.
func (r Record) Summary() string {
	for size := 16 << 10; ; size /= 2 {
		if page := r.summary(size); len(page) <= pullRequestLimit || size < 100 {
			return page
		}
	}
}

// summary quotes at most size bytes of each text.
func (r Record) summary(size int) string {
	var page strings.Builder
	add := func(format string, args ...any) { _, _ = fmt.Fprintf(&page, format+"\n", args...) }
	block := func(written string) string { return quote(text.Shorten(written, size)) }
	add("# Review: %s\n\n%s\n", r.Outcome.Words(), block(r.Cause))
	add("- Run: %s\n- Rounds: %d\n- Time: %s\n- Tokens: %s", code(r.Run), r.Iteration, r.Timestamp.Sub(r.Started).Round(time.Second), r.TokenText(""))
	if r.Outcome == Approved {
		add("- Approved tree: %s", code(r.Tree))
	}
	if r.Options.Verify != "" && r.Tree != "" {
		add("- Verify: %s %s", code(r.Options.Verify), map[bool]string{true: "passed", false: "has not passed"}[r.VerifiedTree == r.Tree])
	}
	add("\n## Task\n\n%s", block(r.Options.Task))
	if r.Changes != "" {
		add("\n## Changes\n\n%s", quote(r.Changes))
	}
	add("\n## Agents\n\n| Agent | Role | Last verdict | Time | Tokens |\n|---|---|---|--:|--:|")
	for _, name := range r.Agents() {
		verdict := ""
		if last, heard := r.ReviewStatus[name]; heard {
			verdict = fmt.Sprintf("%s (round %d)", last, last.Round)
		}
		add("| %s | %s | %s | %s | %s |", strings.ReplaceAll(code(name), "|", `\|`), r.RoleOf(name), verdict, r.Spent(name, r.Timestamp).Round(time.Second), r.TokenText(name))
	}
	if len(r.Objections) > 0 {
		add("\n## Objections")
	}
	for _, objection := range r.Objections {
		add("\n### Round %d, %s: %s\n\n%s", objection.Round, code(objection.Reviewer), objection.Settlement, block(objection.Text))
		for _, reply := range r.Replies(objection) {
			add("\n%s of %s:\n\n%s", reply.Kind, code(reply.Agent), block(reply.Text))
		}
	}
	if len(r.Remarks) > 0 {
		add("\n## Remarks\n\n%s", block(strings.Join(r.Remarks, "\n")))
	}
	return text.Printable(page.String())
}

// Reply is something that was said about an objection.
type Reply struct{ Kind, Agent, Text string }

// Replies lists what followed an objection, in order.
func (r Record) Replies(to Objection) (replies []Reply) {
	for _, exchange := range to.Exchanges {
		replies = append(replies, Reply{"Rebuttal", r.Options.Creator, exchange.Rebuttal},
			Reply{"Adjudication", to.Reviewer, exchange.Adjudication}, Reply{"Arbitration", r.Options.Planner, exchange.Arbitration})
	}
	replies = append(replies, Reply{"Answer", r.Options.Creator, to.Answer})
	return slices.DeleteFunc(replies, func(reply Reply) bool { return reply.Text == "" })
}

// RoleOf is an agent's part in this run.
func (r Record) RoleOf(name string) string {
	switch name {
	case r.Options.Planner:
		return "planner"
	case r.Options.Creator:
		return "creator"
	}
	return "reviewer"
}

// TokenText is Tokens for people.
func (r Record) TokenText(agent string) string {
	switch total, counted, uncounted := r.Tokens(agent); {
	case uncounted == 0:
		return text.Thousands(total)
	case counted == 0:
		return "unknown"
	default:
		return "at least " + text.Thousands(total)
	}
}

// code is quote for a few words inside a line.
func code(words string) string {
	if words = text.Line(words, 500); !strings.Contains(words, "`") {
		return "`" + words + "`"
	}
	ticks := fenceFor(words)
	return ticks + " " + words + " " + ticks
}
