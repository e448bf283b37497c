package app

import (
	"cmp"
	"errors"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/teamfile"
)

// The first line of a task is its title in `mam runs` and in the live view.
const ownWorkTask = "Review of work in progress\n\nNo task was stated: this is the user's own work. " +
	"Judge whether it is correct and safe, and does what it evidently sets out to do."

// RunOptions are the options that a new run would have. It checks the team, and changes nothing.
func (a *App) RunOptions(request RunRequest) (loop.Options, error) {
	start, err := a.planRun(request)
	return start.Options, err
}

// planRun puts the request over the team file, and the team file over the defaults.
func (a *App) planRun(request RunRequest) (runner.Start, error) {
	file, err := a.teamFileFor(request)
	if err != nil {
		return runner.Start{}, err
	}
	options := request.Settings.Over(file.Loop.Over(loop.DefaultOptions()))
	options.Mode, options.Task = request.Mode, request.Task
	options.Plan = options.Plan || options.ApprovePlan || options.Mode == loop.PlanOnly
	if options.Mode == loop.ReviewOnly {
		options.Task, options.Dir, options.MaxLoop = cmp.Or(request.Task, ownWorkTask), a.Root.CallersTree(), 1
	}
	options.Parent, options.IdleTimeout = request.Parent, request.IdleTimeout
	if err := a.placeRun(&options, request); err != nil {
		return runner.Start{}, err
	}
	team, err := a.rosterFor(options)
	if err != nil {
		return runner.Start{}, err
	}
	inFile := file.Names(registry.Reviewer)
	if err := team.assignRoles(&options, request, inFile); err != nil {
		return runner.Start{}, fault.Refused.Errorf("%w", err)
	}
	if options.Mode != loop.ReviewOnly {
		team.models = team.models || request.newConversations // Agents that are started anew need not be alive.
		if err := team.checkAgents(options); err != nil {
			return runner.Start{}, err
		}
	}
	start := runner.Start{
		Options: options, NotAsked: team.stoppedReviewers(options, inFile), Base: request.Base, Words: request.Words,
		Fresh: request.Fresh || options.Mode == loop.ReviewOnly,
		Run:   request.id, Change: request.change, Summary: request.summary,
	}
	if err := addBacklog(&start.Options, request.backlog); err != nil {
		return start, err
	}
	start.Options.Fallbacks = a.fallbacksIn(file)
	if options.Mode == loop.ReviewOnly {
		a.planReview(&start, request, file)
	}
	return start, errors.Join(a.addGuidance(&start, file), addOwnPlan(&start, request))
}

// amendOptions changes a run's options only as far as the request says. A reviewer leaves the run only when the user
// names the others.
func (a *App) amendOptions(options loop.Options, request RunRequest) (loop.Options, error) {
	options, err := request.Settings.Amend(renamed(options, options.TeamName))
	if err != nil {
		return options, fault.Usage.Errorf("%w", err)
	}
	team, err := a.rosterFor(options)
	if err != nil {
		return options, err
	}
	// A user whose run has stopped at a usage limit may have named a stand-in since.
	if file, err := teamfile.Trusted(a.Root); err == nil {
		options.Fallbacks = a.fallbacksIn(file)
	}
	if len(request.Reviewers) > 0 {
		options.Reviewers = request.Reviewers
	}
	if request.AllReviewers {
		options.Reviewers = team.withRunningReviewers(options.Reviewers, options)
	}
	options = renamed(options, options.TeamName)
	return options, team.checkAgents(options)
}
