package loop

import (
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/text"
)

// Summary is the run as Markdown for a pull request. Whatever an agent or a user wrote is in a code block.
func (r Record) Summary() string {
	var page strings.Builder
	add := func(format string, args ...any) { _, _ = fmt.Fprintf(&page, format+"\n", args...) }
	add("# Review: %s\n\n%s\n", r.Outcome, quote(r.Cause))
	add("- Run: %s\n- Rounds: %d\n- Time: %s\n- Tokens: %s", code(r.Run), r.Iteration, r.Timestamp.Sub(r.Started).Round(time.Second), r.TokenText(""))
	if r.Outcome == Approved {
		add("- Approved tree: %s", code(r.Tree))
	}
	if r.Options.Verify != "" && r.Tree != "" {
		add("- Verify: %s %s", code(r.Options.Verify), map[bool]string{true: "passed", false: "has not passed"}[r.VerifiedTree == r.Tree])
	}
	add("\n## Task\n\n%s", quote(excerpt(r.Options.Task)))
	if r.Changes != "" {
		add("\n## Changes\n\n%s", quote(r.Changes))
	}
	add("\n## Agents\n\n| Agent | Role | Last verdict | Tokens |\n|---|---|---|---|")
	for _, name := range r.Agents() {
		verdict := ""
		if last, heard := r.ReviewStatus[name]; heard {
			verdict = fmt.Sprintf("%s (round %d)", last, last.Round)
		}
		add("| %s | %s | %s | %s |", strings.ReplaceAll(code(name), "|", `\|`), r.RoleOf(name), verdict, r.TokenText(name))
	}
	if len(r.Objections) > 0 {
		add("\n## Objections")
	}
	for _, objection := range r.Objections {
		add("\n### Round %d, %s: %s\n\n%s", objection.Round, code(objection.Reviewer), objection.Settlement, quote(objection.Text))
		for _, exchange := range objection.Exchanges {
			add("\nRebuttal:\n\n%s\n\nAdjudication:\n\n%s", quote(exchange.Rebuttal), quote(exchange.Adjudication))
			if exchange.Arbitration != "" {
				add("\nArbitration:\n\n%s", quote(exchange.Arbitration))
			}
		}
	}
	if len(r.Remarks) > 0 {
		add("\n## Remarks\n\n%s", quote(strings.Join(r.Remarks, "\n")))
	}
	return text.Printable(page.String())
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
		return fmt.Sprint(total)
	case counted == 0:
		return "unknown"
	default:
		return fmt.Sprintf("at least %d", total)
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
