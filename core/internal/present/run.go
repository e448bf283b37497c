package present

import (
	"cmp"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/view"
)

// runJSON is what --json prints of a run.
type runJSON struct {
	Run      string         `json:"run"`
	Outcome  loop.Outcome   `json:"outcome"`
	Rounds   int            `json:"rounds"`
	Reports  string         `json:"reports"`
	Findings []loop.Finding `json:"findings"`
	Dir      string         `json:"dir"`
	Commit   string         `json:"commit"`
	// Next is the command that takes the run further, if there is one.
	Next string `json:"next"`
	// NeverApproved lists the files whose unapproved edits --fresh has let pass.
	NeverApproved []string `json:"never_approved,omitempty"`
}

// EndedRun is the result of a loop, a review or a discussion, with its exit code.
func EndedRun(ended app.EndedRun) Output {
	record, result := ended.Record, ended.Result
	out := Output{Exit: result.Exit, JSON: runJSON{
		Run: result.Run, Outcome: result.Outcome, Rounds: result.Rounds, Reports: result.Reports,
		Findings: append([]loop.Finding{}, record.Findings...), NeverApproved: record.NeverApproved,
		Dir: record.Options.Dir, Commit: record.Commit, Next: ended.Next,
	}}
	out.addOpenPoints(record)
	out.addHeadline(ended)
	if result.Exit == 0 {
		return out
	}
	out.addNote("mam: %s", result.Cause)
	switch {
	case !result.Resumable:
	case record.Parked:
		out.addNote("The run is parked. `%s` brings it back.", ended.Next)
	case record.Options.Worktree != "":
		out.addNote("The edits are in %s. `%s` goes on from here.", record.Options.Dir, ended.Next)
	case result.Outcome == loop.Rejected:
		out.addNote("The edits are still in the tree. `mam loop --resume --max-loop N` allows more rounds.")
	default:
		out.addNote("`mam loop --resume` goes on from here.")
	}
	return out
}

// addOpenPoints adds what the caller came for besides the outcome: the plan, or what is still to be mended.
func (o *Output) addOpenPoints(record loop.Record) {
	if record.Outcome == loop.Planned {
		o.addLine("%s", record.CurrentPlan)
	}
	open := slices.DeleteFunc(slices.Clone(record.Findings), func(f loop.Finding) bool { return f.Fate != loop.Open })
	for _, objection := range record.OpenObjections() {
		open = o.addObjection(objection, open)
	}
	for _, finding := range open {
		o.addLine("%s", finding)
	}
}

// addObjection quotes an objection, with each finding in the place of its tag. It returns the other findings.
func (o *Output) addObjection(objection loop.Objection, findings []loop.Finding) []loop.Finding {
	o.addLine("\nThe objection of %s:", objection.Reviewer)
	for line := range strings.SplitSeq(strings.TrimSpace(objection.Text), "\n") {
		at := slices.IndexFunc(findings, func(finding loop.Finding) bool {
			return finding.Reviewer == objection.Reviewer && strings.HasPrefix(line, "[FINDING") &&
				strings.HasSuffix(line, " "+finding.Text) && strings.Contains(line, finding.Path)
		})
		if at < 0 {
			o.addLine("  | %s", line)
			continue
		}
		o.addLine("%s", findings[at])
		findings = slices.Delete(findings, at, at+1)
	}
	o.addLine("")
	return findings
}

func (o *Output) addHeadline(ended app.EndedRun) {
	record, result := ended.Record, ended.Result
	switch {
	case result.Outcome == loop.Approved:
		o.addLine("approved in round %d: %s\nReports: %s", result.Rounds, result.Cause, result.Reports)
	case result.Outcome != loop.Planned:
		o.addLine("not approved (%s)\nReports: %s", result.Outcome, result.Reports)
	}
	if record.Commit != "" {
		o.addLine("Commit: %.12s on %s, in %s", record.Commit, cmp.Or(record.Branch, "HEAD"), record.Options.Dir)
	}
	if record.Commit != "" && ended.Next != "" {
		o.addLine("`%s` brings it onto the current branch.", ended.Next)
	}
}

// DetachedRun is the result of `mam loop --detach`.
func DetachedRun(detached app.DetachedRun) Output {
	return output(detached, "Run %s has started, and is not approved yet. `%s` gives its result; its log is %s",
		detached.Run, detached.Next, detached.Log)
}

// GoingRun is what `mam loop wait` says of a run that outlasts its timeout.
func GoingRun(record loop.Record) Output {
	standing := view.StandingOf(record)
	out := Output{JSON: standing}
	for _, agent := range standing.Agents {
		out.addLine("%s (%s): %s", agent.Name, agent.Role, agent.State)
	}
	return out
}

// NotReviewed is the result of a hook that has nothing to judge. It never says "approved".
func NotReviewed(reason string) Output {
	return Output{Text: reason, JSON: map[string]string{"outcome": "not_reviewed", "cause": reason}}
}

// Landed is the result of `mam land` in the working tree dir.
func Landed(landed app.Landed, dir string) Output {
	if landed.Review != nil {
		return EndedRun(*landed.Review)
	}
	how := "is now"
	if landed.Already {
		how = "is already"
	}
	described := runJSON{
		Run: landed.Run, Outcome: loop.Approved, Findings: []loop.Finding{}, Dir: dir, Commit: landed.Commit,
	}
	as := "commit"
	if landed.Copied {
		as = "a copy of commit"
	}
	return output(described, "The change of run %s %s on this branch, as %s %.12s.", landed.Run, how, as, landed.Commit)
}

// Undone is the result of `mam undo`.
func Undone(undone app.Undone) Output {
	what := "The tree holds no uncommitted edit of it."
	if len(undone.Files) > 0 {
		what = "Its edits are out of " + changes.NameFiles(undone.Files) + "."
	}
	return output(undone, "Run %s is parked. %s\n`%s` brings it back.", undone.Run, what, undone.Next)
}
