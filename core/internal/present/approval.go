package present

import (
	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/changes"
)

// checkJSON is what `mam check --json` prints.
type checkJSON struct {
	Commits    int      `json:"commits"`
	Unapproved []string `json:"unapproved"`
}

// CheckedCommits is the result of `mam check`, with its exit code.
func CheckedCommits(commits []changes.TrailedCommit) Output {
	var out Output
	described := checkJSON{len(commits), []string{}}
	for _, commit := range commits {
		if commit.Intact {
			continue
		}
		cause := "has no MAM-Approved-Tree trailer"
		if commit.Tree != "" {
			cause = "is not the tree that was approved, as after an amend or a rebase"
		}
		out.addLine("%s %s: %s", commit.ID, cause, commit.Subject)
		described.Unapproved, out.Exit = append(described.Unapproved, commit.ID), 1
	}
	out.addLine("commits that are the approved tree: %d of %d", len(commits)-len(described.Unapproved), len(commits))
	out.JSON = described
	return out
}

// CheckedRun is the result of `mam report --check`. If the approval does not hold, the command's error says why.
func CheckedRun(check app.Check, approvedTree string, staged bool) Output {
	switch {
	case !check.Holds:
		return Output{JSON: check}
	case staged:
		return output(check, "what is staged in %s is the change that run %s approved", check.Dir, check.Run)
	}
	return output(check, "%s is exactly tree %s, which run %s approved", check.Dir, approvedTree, check.Run)
}

// Verdict is the result of `mam verdict`, with its exit code.
func Verdict(verdict app.Verdict) Output {
	out := Output{Text: verdict.Verdict, JSON: verdict}
	if verdict.Reason != "" {
		out.Notes, out.Exit = []string{verdict.Reason}, 1
	}
	return out
}
