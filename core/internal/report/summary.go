package report

import (
	"fmt"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
)

// pullRequestLimit is how many characters GitHub takes in a description, less some for the author's own.
const pullRequestLimit = 60_000

// Summary is the run as Markdown for a pull request. Whatever an agent or a user wrote is in a code block.
func Summary(r loop.Record) string {
	for size := 16 << 10; ; size /= 2 {
		if page := summary(r, size); len(page) <= pullRequestLimit || size < 100 {
			return page
		}
	}
}

// summaryPage quotes at most size bytes of each text.
type summaryPage struct {
	loop.Record
	strings.Builder
	size int
}

func summary(record loop.Record, size int) string {
	page := summaryPage{Record: record, size: size}
	page.addHeader()
	page.addSection("Task", record.Options.Task)
	page.addSection("The creator's summary", record.CreatorSummary)
	if record.Changes != "" {
		page.add("\n## Changes\n\n%s", text.CodeBlock(record.Changes))
	}
	page.addAgents()
	page.addFindings()
	page.addObjections()
	for _, pass := range passes(record) {
		page.addSection("Passed by "+text.CodeSpan(pass.Name), pass.Text)
	}
	page.addSection("Remarks", strings.Join(record.Remarks, "\n"))
	return text.Printable(page.String())
}

func (p *summaryPage) add(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

func (p *summaryPage) block(written string) string {
	return text.CodeBlock(text.Shorten(written, p.size))
}

func (p *summaryPage) addSection(title, written string) {
	if written != "" {
		p.add("\n## %s\n\n%s", title, p.block(written))
	}
}

func (p *summaryPage) addHeader() {
	p.add("# Review: %s\n\n%s\n", p.Outcome.Words(), p.block(p.Cause))
	p.add("- Run: %s\n- Rounds: %d", text.CodeSpan(p.Run), p.Rounds())
	p.add("- Time: %s\n- Tokens: %s", p.Timestamp.Sub(p.Started).Round(time.Second), p.TokenText(""))
	if p.Outcome == loop.Approved {
		p.add("- Approved tree: %s", text.CodeSpan(p.Tree))
	}
	if p.Commit != "" {
		p.add("- Commit: %s", text.CodeSpan(p.Commit))
	}
	if p.Parked {
		p.add("- Parked: its edits are not in the working tree")
	}
	p.addVerify("Verify", p.Options.Verify, p.VerifiedTree)
	p.addVerify("Final verify", p.Options.VerifyFinal, p.FinalTree)
}

func (p *summaryPage) addVerify(label, command, passedOn string) {
	if command == "" || p.Tree == "" {
		return
	}
	result := "has not passed"
	if passedOn == p.Tree {
		result = "passed"
	}
	p.add("- %s: %s %s", label, text.CodeSpan(command), result)
}

func (p *summaryPage) addAgents() {
	p.add("\n## Agents\n\n| Agent | Role | Last verdict | Time | Tokens |\n|---|---|---|--:|--:|")
	for _, name := range p.Agents() {
		verdict := ""
		if last, heard := p.ReviewStatus[name]; heard {
			verdict = fmt.Sprintf("%s (round %d)", last, last.Round)
		}
		p.add("| %s | %s | %s | %s | %s |", strings.ReplaceAll(text.CodeSpan(name), "|", `\|`), p.RoleOf(name), verdict,
			p.Spent(name, p.Timestamp).Round(time.Second), p.TokenText(name))
	}
}

func (p *summaryPage) addFindings() {
	var lines []string
	for _, finding := range p.Findings {
		lines = append(lines, finding.String())
	}
	p.addSection("Findings", strings.Join(lines, "\n"))
}

func (p *summaryPage) addObjections() {
	if len(p.Objections) > 0 {
		p.add("\n## Objections")
	}
	for _, objection := range p.Objections {
		p.add("\n### Round %d, %s: %s\n\n%s",
			objection.Round, text.CodeSpan(objection.Reviewer), objection.Settlement, p.block(objection.Text))
		for _, reply := range p.Replies(objection) {
			p.add("\n%s of %s:\n\n%s", reply.Kind, text.CodeSpan(reply.Agent), p.block(reply.Text))
		}
	}
}

// passes lists what each reviewer who passed has said.
func passes(record loop.Record) (said []written) {
	for _, name := range record.Options.Reviewers {
		if verdict := record.ReviewStatus[name]; verdict.Text != "" {
			said = append(said, written{name, verdict.Text})
		}
	}
	return said
}
