package view

import (
	"cmp"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

var runColumns = []column{
	{name: "ROLE", optional: true}, {name: "STATE"}, {name: "TIME", number: true},
	{name: "TOKENS", number: true, optional: true}, {name: "VERDICT"},
}

var phases = map[loop.Step]string{
	loop.StepPlan:        "planning",
	loop.StepCritique:    "critique of the plan",
	loop.StepRefine:      "refining the plan",
	loop.StepApprovePlan: "the plan awaits approval",
	loop.StepImplement:   "implementing",
	loop.StepVerify:      "verifying",
	loop.StepRepair:      "fixing what verify found",
	loop.StepReview:      "review",
	loop.StepDecide:      "review",
	loop.StepReopen:      "arbitration",
	loop.StepReplan:      "revising the plan",
	loop.StepFix:         "fixing",
	loop.StepAdjudicate:  "dispute",
	loop.StepVerifyFinal: "final verify",
	loop.StepCommit:      "committing",
	loop.StepArbitrate:   "arbitration",
	loop.StepSettle:      "fixing",
}

var activities = map[delegation.Kind]string{
	delegation.Plan:       "planning",
	delegation.Critique:   "critiquing",
	delegation.Refine:     "planning",
	delegation.Implement:  "implementing",
	delegation.Review:     "reviewing",
	delegation.Fix:        "fixing",
	delegation.Adjudicate: "adjudicating",
	delegation.Arbitrate:  "arbitrating",
}

// Run is the board of a run. With the zero time it has no clocks, and changes only when the run does.
func Run(record loop.Record, now time.Time) Board {
	if record.Outcome != "" && !now.IsZero() {
		now = record.Timestamp
	}
	board := Board{title: runTitle(record), subtitle: record.Options.Task, columns: runColumns}
	if !now.IsZero() {
		board.facts = append(board.facts, clock(now.Sub(record.Started)))
	}
	if tokens := knownTokens(record, ""); tokens != "" {
		board.facts = append(board.facts, tokens+" tokens")
	}
	if record.Step == loop.StepVerify && record.Outcome == "" && record.Options.Verify != "" {
		board.subtitle = "$ " + record.Options.Verify
	} else if record.Step == loop.StepVerifyFinal && record.Outcome == "" {
		board.subtitle = "$ " + record.Options.VerifyFinal
	}
	for _, name := range record.Agents() {
		board.rows = append(board.rows, agentRow(record, name, now))
	}
	return board
}

// Runs is the board of runs that go on at the same time, with a line for each above all their agents.
func Runs(records []loop.Record, now time.Time) Board {
	if len(records) == 1 {
		return Run(records[0], now)
	}
	board := Board{title: cell{fmt.Sprintf("%d runs are going", len(records)), strong}, columns: runColumns}
	for _, record := range records {
		one := Run(record, now)
		board.notes = append(board.notes,
			fmt.Sprintf("%s  %s  %s", runstore.ShortID(record.Run), one.title.words, record.Options.Task))
		board.rows = append(board.rows, one.rows...)
	}
	return board
}

func runTitle(record loop.Record) cell {
	title := cell{phases[record.Step], strong}
	switch record.Outcome {
	case "":
	case loop.Approved, loop.Planned:
		title = cell{record.Outcome.Words(), good}
	case loop.NeedsPerson, loop.Interrupted:
		title = cell{record.Outcome.Words(), urgent}
	default:
		title = cell{record.Outcome.Words(), bad}
	}
	if record.Options.Mode == loop.Full {
		// Iteration is 0 until the first review, but to a person the first round begins with the work.
		title.words = fmt.Sprintf("Round %d of %d: %s", max(record.Iteration, 1), record.Options.MaxLoop, title.words)
	}
	return title
}

func lastJob(record loop.Record, name string) (last loop.JobRecord) {
	for _, job := range record.Jobs {
		if job.Agent == name {
			last = job
		}
	}
	return last
}

func agentState(record loop.Record, last loop.JobRecord) cell {
	switch {
	case last.Status == delegation.Errored || last.Status == delegation.Cancelled:
		return cell{cmp.Or(last.Reason, string(last.Status)), bad}
	case last.Blocked != "":
		return cell{"blocked", urgent}
	case last.ID != "" && last.Status != delegation.Completed:
		return cell{activities[last.Kind], active}
	case record.Outcome != "" || last.Kind == delegation.Review && record.Step == loop.StepReview:
		return cell{"done", faint}
	}
	return cell{"waiting", faint}
}

func agentRow(record loop.Record, name string, now time.Time) row {
	last := lastJob(record, name)
	state := agentState(record, last)
	r := row{agent: name, blocked: last.Blocked, working: state.style == active}
	spent := ""
	if last.ID != "" && !now.IsZero() {
		spent = clock(record.Spent(name, now))
	}
	r.cells = []cell{
		{record.RoleOf(name), faint}, state, {spent, plain}, {knownTokens(record, name), plain},
		verdict(record, name, last),
	}
	return r
}

// verdict is shown in colour only while it is about the tree under review.
func verdict(record loop.Record, name string, last loop.JobRecord) cell {
	given, hasVerdict := record.ReviewStatus[name]
	// A verdict enters ReviewStatus only when all reviewers have answered. Until then the job's result is shown.
	justAnswered := last.Kind == delegation.Review && last.Result != "" &&
		record.Step == loop.StepReview && last.Round == record.Iteration
	switch {
	case justAnswered && last.Result == loop.Verdict{Pass: true}.String():
		return cell{last.Result, good}
	case justAnswered:
		return cell{last.Result, bad}
	case !hasVerdict && (last.Kind == delegation.Review || last.Round < record.Iteration):
		return cell{}
	case !hasVerdict:
		return cell{last.Result, plain}
	case given.Tree != record.Tree:
		return cell{fmt.Sprintf("%s (round %d)", given, given.Round), faint}
	case given.Withdrawn:
		return cell{given.String(), plain}
	case given.Pass:
		return cell{given.String(), good}
	}
	return cell{given.String(), bad}
}

// knownTokens leaves out a job that still runs, and marks a sum that lacks one which has ended.
func knownTokens(record loop.Record, name string) string {
	total, counted, _ := record.Tokens(name)
	if counted == 0 {
		return ""
	}
	for _, job := range record.Jobs {
		if job.Tokens == nil && !job.Ended.IsZero() && (name == "" || job.Agent == name) {
			return text.Thousands(total) + "+"
		}
	}
	return text.Thousands(total)
}

func clock(span time.Duration) string {
	seconds := int(max(span, 0) / time.Second)
	if seconds < 3600 {
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
