package app

import (
	"context"
	"crypto/sha256"
	"fmt"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

func hashOf(value any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", value)))
}

// addGuidance gives a new run the team file's focus and rules. The rules are read now, so that no later edit to them
// changes what the run is judged by.
func (a *App) addGuidance(start *runner.Start, file teamfile.File) (err error) {
	start.Options.Focus = file.Focus()
	if start.Rules, err = file.ReadRules(a.Root); len(start.Rules) > 0 {
		start.Options.RulesHash = hashOf(start.Rules)
	}
	return err
}

// addOwnPlan gives a new run the user's plan. That plan is built as it is, unless the user has asked for the talk
// between creator and planner too.
func addOwnPlan(start *runner.Start, request RunRequest) error {
	if request.Plan == "" {
		return nil
	}
	options := &start.Options
	start.Plan, options.PlanHash = request.Plan, hashOf(request.Plan)
	talkGiven := request.Settings["plan-talk"] != nil
	if talkGiven && options.PlanTalk > 0 && options.Planner == "" {
		return fault.Refused.Errorf("--plan-talk needs a planner, and this run has none; start one, or leave it out")
	}
	if options.Planner == "" || !talkGiven && !request.Settings.Over(loop.Options{}).Plan {
		options.PlanTalk = 0
	}
	return nil
}

// changedPlan is the plan that a resume brings, if it is not the one that the run began with.
func changedPlan(state loop.State, options *loop.Options, plan string) (string, error) {
	switch {
	case plan == "" || hashOf(plan) == options.PlanHash:
		return "", nil
	case state.Step != loop.StepApprovePlan:
		return "", fault.Usage.Errorf("the run to resume has another plan; leave --plan-file out to go on with it, " +
			"or say what has changed with --note")
	}
	options.PlanHash = hashOf(plan)
	return plan, nil
}

// KeepNote adds a note to the briefs of every later job, in this run and all others. It returns the file that has it.
func KeepNote(ctx context.Context, root workspace.Root, note string) (string, error) {
	if _, going := goingShellRun(root); going {
		return "", fmt.Errorf("%s is running, and takes no notes; stop it, and put the note into a new task",
			theShellLoop)
	}
	store := runstore.In(root)
	return store.KeptFile(), store.Keep(ctx, "", note)
}
