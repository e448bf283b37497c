package loop

import (
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop/tags"
)

// Answer is what the rules need of a report.
type Answer struct {
	Job string `json:"job"`
	// FirstJob is the review that this one repeats.
	FirstJob string `json:"first_job,omitempty"`
	// Text is a whole plan, or the Excerpt of any other report.
	Text      string    `json:"text"`
	Pass      bool      `json:"pass,omitempty"`
	Escalates bool      `json:"escalates,omitempty"`
	Asks      bool      `json:"asks,omitempty"`
	Findings  []Finding `json:"findings,omitempty"`
	// Contradictory marks a pass with a blocking finding, which is no pass.
	Contradictory bool `json:"contradictory,omitempty"`
	// Rebuts names the reviewers whom the creator contradicts.
	Rebuts []string `json:"rebuts,omitempty"`
	// Withdraws marks a ruling for the creator, by the reviewer or by the arbiter.
	Withdraws bool `json:"withdraws,omitempty"`
}

func (r Record) answerOf(job JobRecord, report string, said tags.Report) Answer {
	answer := Answer{Job: job.ID, Text: Excerpt(report), Asks: said.Asks()}
	switch job.Kind {
	case delegation.Plan, delegation.Refine:
		answer.Text = report
	case delegation.Review:
		answer.Pass, _ = said.Verdict()
		answer.Escalates, answer.Contradictory = said.Escalates(), said.PassesDespiteFinding()
		answer.Findings = FindingsIn(said, r.Options.Folder())
	case delegation.Fix:
		answer.Rebuts = said.Rebuttals()
	case delegation.Adjudicate:
		answer.Withdraws = said.Sustained()
	case delegation.Arbitrate:
		answer.Withdraws = said.CreatorWins()
	}
	return answer
}

// after joins a second review to the first, whose findings stay. A reviewer who was shown that its pass contradicts
// a finding withdraws the finding by passing again. Any other blocking finding spoils a pass, unless the second
// report has it as minor.
func (a Answer) after(first Answer) Answer {
	var kept []Finding
	for _, finding := range first.Findings {
		switch {
		case slices.ContainsFunc(a.Findings, finding.sameAs):
			continue
		case finding.blocks() && a.Pass && first.Contradictory:
			finding.Fate = Withdrawn
		case finding.blocks():
			a.Pass = false
		}
		kept = append(kept, finding)
	}
	a.Findings, a.FirstJob, a.Text = append(kept, a.Findings...), first.Job, Excerpt(BothReports(first.Text, a.Text))
	return a
}

// BothReports is the text of a review that was asked for twice.
func BothReports(first, second string) string {
	if strings.TrimSpace(first) == "" {
		return second
	}
	return strings.TrimSpace(first) + "\n\nWhen asked again, the reviewer wrote:\n\n" + second
}

// Excerpt keeps the checkpoint small. The whole report stays in its job's folder.
func Excerpt(report string) string { return text.Shorten(report, 16<<10) }

// flawOf says why a report has to be asked for again. It is empty if the tags can be used.
func flawOf(kind delegation.Kind, report tags.Report) string {
	switch kind {
	case delegation.Review:
		if pass, problem := report.Verdict(); pass || problem != "" {
			return problem
		}
		return report.NearMiss("ESCALATE")
	case delegation.Adjudicate:
		if report.SustainsItself() {
			return "SUSTAINED withdraws your objection, yet it has a blocking finding or a rejection"
		}
		return report.NearMiss("ADJUDICATION")
	case delegation.Arbitrate:
		return report.NearMiss("ARBITRATION", "QUESTION")
	case delegation.Fix:
		return report.NearMiss("REBUT", "QUESTION")
	}
	return report.NearMiss("QUESTION")
}

// ResultOf is a report's tag, for people.
func ResultOf(kind delegation.Kind, report tags.Report) string {
	pass, problem := report.Verdict()
	switch {
	case kind == delegation.Review && pass:
		return "PASS"
	case kind == delegation.Review && (problem == "" || report.PassesDespiteFinding()):
		return "NOT PASS"
	case kind == delegation.Review:
		return "NOT PASS, no verdict"
	case kind == delegation.Adjudicate && report.Sustained():
		return "SUSTAINED"
	case kind == delegation.Adjudicate:
		return "OVERRULED"
	case report.Asks():
		return "QUESTION"
	case kind == delegation.Arbitrate && report.CreatorWins():
		return "CREATOR"
	case kind == delegation.Arbitrate:
		return "REVIEWER"
	case kind == delegation.Fix && len(report.Rebuttals()) > 0:
		return "REBUT"
	}
	return ""
}
