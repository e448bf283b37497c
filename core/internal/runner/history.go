package runner

import (
	"fmt"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
)

// closedFindingWidth shortens a finding that is no longer open, since it only has to be recognised.
const closedFindingWidth = 120

// addHistory gives a brief the run's findings and rulings, each in a line or two.
// hide takes the names out of it for the arbiter, and must leave the paths whole.
func (g *gathering) addHistory(hide func(string) string) {
	var findings, optional, rulings []string
	for _, finding := range g.state.Findings {
		if finding.Fate != loop.Open {
			finding.Text = text.Line(finding.Text, closedFindingWidth)
		}
		if g.state.Step == loop.StepFix && finding.Fate == loop.Open && g.state.ReviewStatus[finding.Reviewer].Pass {
			optional = append(optional, finding.String())
		} else {
			findings = append(findings, hide(finding.String()))
		}
	}
	for _, ruling := range g.state.Rulings {
		said := fmt.Sprintf("Round %d, the objection of %s was %s: %s\n  Reason: %s",
			ruling.Round, ruling.Reviewer, decision(ruling), ruling.Point, ruling.Reason)
		rulings = append(rulings, hide(said)+" (the rest is in "+g.runner.Jobs.ReportFile(ruling.Job)+")")
	}
	g.Findings, g.Optional = strings.Join(findings, "\n"), strings.Join(optional, "\n")
	g.Rulings = strings.Join(rulings, "\n")
}

func decision(ruling loop.Ruling) string {
	switch {
	case ruling.ForCreator && ruling.ByArbiter:
		return "overruled by the arbiter"
	case ruling.ForCreator:
		return "withdrawn"
	case ruling.ByArbiter:
		return "upheld by the arbiter"
	}
	return "kept after a rebuttal"
}
