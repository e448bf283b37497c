package runner

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runstore"
)

// facts are what a brief's template can use. The manual names most of these fields.
type facts struct {
	Kind delegation.Kind
	// Agent is whom the brief addresses.
	Agent, Role, Focus string
	Rules              []loop.Rule
	// Kept holds the notes that the user has kept for every run.
	Kept string
	// Findings and Rulings have a line or two for each so far. Optional holds the findings of reviewers who passed.
	Findings, Rulings, Optional string
	// Declared is the creator's first report, once there is a later one.
	Declared string
	// HasSinceDiff is set if the diff since the last review is attached.
	HasSinceDiff bool
	Task, Plan   string
	Dir, JobDir  string
	Round        int
	MaxLoop      int
	Verify       string
	Changes      string
	HasCreator   bool
	HasPlanner   bool
	Notes        []runstore.Note
	Objections   []objection
	MayRebut     bool
	Output       string
	LastReview   string
	Answer       string
	// Flaw is what was wrong with Flawed, the report that the agent is asked to give again.
	Flaw, Flawed string
	// BeyondDiff is what a reviewer must know of the change that its diff does not show.
	BeyondDiff string
	// InSteps is set while a plan is made that will be built step by step.
	InSteps bool
	// Conflicts names the files in which the change has met others on its way into the tree.
	Conflicts string
	// StandsIn is set for the stand-in of Agent.
	StandsIn bool
	// InCheckout is set if Dir is a temporary checkout, and Untrusted if its code may be a stranger's.
	InCheckout, Untrusted bool
	// Trouble is what cut the agent's last try at this job short.
	Trouble string
	// VerifyFinal is the command that follows the reviews. In the repair of its failure, FinalFailed is set and
	// Verify is that command too.
	VerifyFinal string
	FinalFailed bool
}

type objection struct{ Reviewer, Text string }

// gathering collects the facts and the attached files of one job. It keeps the first errors for the end.
type gathering struct {
	facts
	runner      *Runner
	state       loop.State
	attachments []string
	err         error
}

func (r *Runner) gather(ctx context.Context, state loop.State, ask loop.Ask) (facts, []string, error) {
	pending := state.Pending[ask.Agent]
	g := gathering{runner: r, state: state, facts: facts{
		Kind: ask.Kind, Task: state.CurrentTask(), Plan: state.CurrentPlan, Verify: state.Options.Verify,
		Dir: state.Options.Folder(), JobDir: r.Jobs.Dir(ask.Job), Changes: state.Changes,
		Round: state.Iteration, MaxLoop: state.Options.MaxLoop,
		HasCreator: state.Options.Creator != "", HasPlanner: state.Options.Planner != "",
		Agent: ask.Agent, Role: state.RoleOf(ask.Agent), Focus: state.Options.Focus[ask.Agent], Rules: r.rules,
		Flaw: pending.Flaw, Trouble: pending.Trouble, StandsIn: state.Job(ask.Job).StandIn != "",
		InCheckout: r.checkout != nil, Untrusted: r.untrusted, VerifyFinal: state.Options.VerifyFinal,
		InSteps: state.Options.Steps && len(state.Steps.Tasks) == 0, Conflicts: strings.Join(state.Conflicts, "\n"),
	}}
	notes, unreadNotes := r.Store.Notes(state.Run)
	kept, unreadKept := r.Store.KeptNotes()
	g.Notes, g.Kept, g.err = notes, kept, errors.Join(unreadNotes, unreadKept)
	hide := func(written string) string { return written }
	g.Flawed = g.report(pending.FlawedJob)
	switch state.Step {
	case loop.StepRefine:
		g.Answer = g.report(state.CritiqueJob)
	case loop.StepRepair:
		output, err := endOfLog(r.verifyLog(state))
		g.Output, g.err = output, errors.Join(g.err, err)
		if state.FinalFailed {
			g.Verify, g.FinalFailed = g.VerifyFinal, true
		}
	case loop.StepReview:
		g.addDispute(ctx, ask.Agent)
		g.addBeyondDiff(ctx)
		g.LastReview = cmp.Or(g.LastReview, r.objections[ask.Agent])
		g.addFirstReport()
		if last := state.ReviewStatus[ask.Agent]; last.Tree != "" {
			g.HasSinceDiff = true
			since := r.tree.lastReviewed(ctx, last, state.BaseTree)
			g.attachDiff(ctx, since, r.Store.SinceFile(state.Run, since))
		}
	case loop.StepReplan:
		g.addObjections()
		g.attachChange(ctx)
	case loop.StepFix:
		g.addObjections()
		g.MayRebut = state.MayRebut()
	case loop.StepAdjudicate:
		g.addDispute(ctx, ask.Agent)
	case loop.StepArbitrate, loop.StepReopen:
		reviewer := state.Appealed[0]
		g.addDispute(ctx, reviewer)
		hide = anonymizer(state.Options, reviewer)
		g.LastReview, g.Answer = hide(g.LastReview), hide(g.Answer)
	}
	g.addHistory(hide)
	return g.facts, g.attachments, g.err
}

// report is empty for no job.
func (g *gathering) report(job string) string {
	if job == "" {
		return ""
	}
	report, err := g.runner.Jobs.Report(job)
	g.err = errors.Join(g.err, err)
	return report
}

func (g *gathering) lastReview(reviewer string) string {
	verdict := g.state.ReviewStatus[reviewer]
	return loop.BothReports(g.report(verdict.FirstJob), g.report(verdict.Job))
}

// addFirstReport keeps what the creator declared at first, such as work left undone, before the reviewers' eyes.
func (g *gathering) addFirstReport() {
	for _, job := range slices.Backward(g.state.Jobs) {
		if job.Kind == delegation.Implement && job.Status == delegation.Completed {
			if job.ID != g.state.AnswerJob && g.state.AnswerJob != "" {
				g.Declared = g.report(job.ID)
			}
			return
		}
	}
}

// addDispute adds the change, a reviewer's last word on it and the creator's.
func (g *gathering) addDispute(ctx context.Context, reviewer string) {
	g.LastReview, g.Answer = g.lastReview(reviewer), g.report(g.state.AnswerJob)
	g.attachChange(ctx)
}

func (g *gathering) addObjections() {
	for _, name := range g.state.ObjectingReviewers() {
		written := g.lastReview(name)
		if exchange, disputed := g.state.LastExchange(name); disputed && exchange.Rebuttal != "" {
			written += "\n\nYour rebuttal did not succeed. The rulings:\n\n" +
				exchange.Adjudication + "\n" + exchange.Arbitration
		}
		g.Objections = append(g.Objections, objection{name, written})
	}
}

func (g *gathering) addBeyondDiff(ctx context.Context) {
	if g.err == nil {
		g.BeyondDiff, g.err = g.runner.tree.beyondDiff(ctx, g.state)
	}
}

func (g *gathering) attachChange(ctx context.Context) {
	g.attachDiff(ctx, g.state.BaseTree, g.runner.Store.File(g.state.Run, runstore.DiffFile))
}

func (g *gathering) attachDiff(ctx context.Context, from, path string) {
	g.err = errors.Join(g.err, g.runner.tree.diffs.save(ctx, from, g.state.Tree, path))
	g.attachments = append(g.attachments, path)
}

// anonymizer takes the agents' names out of a text, so that the arbiter judges the argument and not its vendor.
func anonymizer(options loop.Options, reviewer string) func(string) string {
	roles := map[string]string{}
	names := append([]string{options.Creator}, options.Reviewers...)
	// The longest name is tried first, since one name may begin with another.
	slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
	wholeWord := regexp.MustCompile(`^\w(.*\w)?$`)
	patterns := make([]string, len(names))
	for i, name := range names {
		roles[name], patterns[i] = "another reviewer", regexp.QuoteMeta(name)
		if wholeWord.MatchString(name) {
			patterns[i] = `\b` + patterns[i] + `\b`
		}
	}
	roles[options.Creator], roles[reviewer] = "the creator", "the reviewer"
	anyName := regexp.MustCompile(strings.Join(patterns, "|"))
	return func(written string) string {
		return anyName.ReplaceAllStringFunc(written, func(name string) string { return roles[name] })
	}
}
