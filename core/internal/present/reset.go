package present

import (
	"strings"

	"multi-agent-mux/core/internal/reset"
)

const noTargets = "No running agent works in the folder with .mam/, so there is nothing to reset."

// ResetTargets says who would be reset, and who would not.
func ResetTargets(overview reset.Overview) Output {
	out := Output{JSON: overview}
	if overview.Rerun {
		out.addLine("An earlier reset is unfinished. This one goes on with it.")
	}
	rows := [][]string{{"TARGET", "AGENT", "ROLE", "CONVERSATION", "STAGE"}}
	for _, t := range overview.Targets {
		rows = append(rows, []string{t.Name, t.Agent, string(t.Role), t.PreviousID, string(t.Stage)})
	}
	out.addLine("%s", targetTable(rows))
	for _, row := range overview.LeftOut {
		out.addLine("left out: %s: %s", row.Name, row.Reason)
	}
	return out
}

// Reset is the result of `mam reset`, as far as it got.
func Reset(after reset.Overview, finished bool) Output {
	word := map[bool]string{true: "yes", false: "no"}
	rows := [][]string{{"NAME", "AGENT", "PREVIOUS ID", "NEW ID", "RECORDED", "DIFFERS"}}
	for _, t := range after.Targets {
		rows = append(rows, []string{t.Name, t.Agent, t.PreviousID, t.NewID, word[t.Recorded], word[t.Differs]})
	}
	out := Output{Text: targetTable(rows), JSON: after}
	if finished && after.Rerun {
		out.addNote("This finished an earlier reset.")
	}
	if finished && len(after.NotEmptied) > 0 {
		out.addNote("It did not empty the contexts of %s; run `mam reset` again for that.",
			strings.Join(after.NotEmptied, ", "))
	}
	return out
}

// targetTable is a sentence where there is nothing below the heading.
func targetTable(rows [][]string) string {
	if len(rows) == 1 {
		return noTargets
	}
	return table(rows)
}
