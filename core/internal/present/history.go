package present

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/loop/tasks"
	"multi-agent-mux/core/internal/runstore"
)

// taskWidth is how much of a task's first line a table shows.
const taskWidth = 60

// Runs is the result of `mam runs`. With more, older runs were left out.
func Runs(runs []runstore.Summary, more bool) Output {
	out := Output{JSON: map[string]any{"runs": runs, "more": more}}
	if len(runs) == 0 {
		out.addLine("There is no run yet. Start one with `mam loop \"TASK\"`.")
	} else {
		out.addLine("%s", runTable(runs))
	}
	if more {
		out.addLine("There are older runs, which `mam runs --limit 0` lists.")
	}
	return out
}

func runTable(runs []runstore.Summary) string {
	rows := [][]string{{"RUN", "AGE", "OUTCOME", "ROUNDS", "TOKENS", "COMMIT", "TASK"}}
	for _, run := range runs {
		rows = append(rows, []string{
			runstore.ShortID(run.Run), humanize.Time(run.Started), run.Words(), fmt.Sprint(run.Rounds), tokenCell(run),
			shortCommit(run.Commit), taskCell(run),
		})
	}
	return table(rows)
}

func taskCell(run runstore.Summary) string { return text.Line(tasks.Title(run.Task), taskWidth) }

func tokenCell(run runstore.Summary) string {
	if run.Tokens == nil {
		return ""
	}
	return text.Thousands(*run.Tokens)
}

func shortCommit(commit string) string { return fmt.Sprintf("%.8s", commit) }

// Pruned is the result of `mam prune`.
func Pruned(pruned app.Pruned, dryRun bool) Output {
	out, verb := Output{JSON: pruned}, "Removed"
	if dryRun {
		verb = "Would remove"
	}
	for _, run := range pruned.Runs {
		out.addLine("run %s", run)
	}
	for _, dir := range pruned.Worktrees {
		out.addLine("worktree %s", dir)
	}
	out.addLine("%s %d runs, %d jobs, %d snapshot files and %d worktrees.", verb,
		len(pruned.Runs), len(pruned.Jobs), pruned.Snapshots, len(pruned.Worktrees))
	return out
}

// reportJSON is a run's record, with the sums that a reader would have to make.
type reportJSON struct {
	loop.Record
	Reports     string                `json:"reports"`
	Tokens      tokensJSON            `json:"tokens"`
	AgentTokens map[string]tokensJSON `json:"agent_tokens"`
	// TreeChanged is set if the run was approved, and its working tree is no longer the approved one.
	TreeChanged bool `json:"changed_since_approval,omitempty"`
}

type tokensJSON struct {
	Total       int64 `json:"total"`
	UnknownJobs int   `json:"unknown_jobs"`
}

// ReportJSON is what `mam report --json` prints.
func ReportJSON(run runstore.Run, treeChanged bool) any {
	sum := func(agent string) tokensJSON {
		total, _, unknown := run.Tokens(agent)
		return tokensJSON{total, unknown}
	}
	described := reportJSON{run.Record, run.Folder, sum(""), map[string]tokensJSON{}, treeChanged}
	for _, name := range run.Agents() {
		described.AgentTokens[name] = sum(name)
	}
	return described
}
