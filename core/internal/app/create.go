package app

import (
	"context"
	"errors"
	"fmt"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// CreateAgent starts a new agent and waits until it is ready. With onboard, it also gives it the onboarding job.
func (a *App) CreateAgent(ctx context.Context, desired registry.Row, onboard bool) (session.Agent, error) {
	// Team.Create refuses too, but only after a worktree has been made for the agent.
	if a.Root.Updating() {
		return session.Agent{}, workspace.ErrUpdating
	}
	held, err := a.lockTeamForOne(ctx)
	if err != nil {
		return session.Agent{}, err
	}
	created, err := a.create(ctx, desired)
	// Onboarding may take minutes. It is a job like any other, which `mam down` may cancel.
	held.Release()
	if err == nil && onboard {
		err = a.Onboard(ctx, &created)
	}
	return created, err
}

func (a *App) create(ctx context.Context, desired registry.Row) (session.Agent, error) {
	if err := a.Root.RefuseDuringReset(); err != nil {
		return session.Agent{}, err
	}
	row, undo, err := a.planInWorktree(ctx, desired)
	if err != nil {
		return session.Agent{}, errors.Join(err, undo())
	}
	created, err := a.Team.Create(ctx, row)
	if err != nil && fault.KindOf(err) != fault.NeedsPerson {
		return created, errors.Join(err, undo())
	}
	return created, err
}

// Onboard tells a new agent of its role and its team. An agent that exits meanwhile is removed.
func (a *App) Onboard(ctx context.Context, created *session.Agent) error {
	err := a.Jobs.Onboard(ctx, created)
	if err != nil && !created.Alive() {
		exited := fmt.Errorf("%s exited while it was being onboarded%s", created.Name, created.LastWords(ctx))
		return errors.Join(exited, a.Team.Discard(ctx, *created))
	}
	if fault.KindOf(err) == fault.Refused {
		// The exit code of a refusal promises that nothing has changed, but here an agent has started.
		return fault.Failed.Errorf("%s is running, but was not onboarded: %w", created.Name, err)
	}
	return err
}

// planInWorktree plans a row, and makes its worktree if it asks for one. undo removes a worktree that this call made.
func (a *App) planInWorktree(ctx context.Context, desired registry.Row) (registry.Row, func() error, error) {
	undo := func() error { return nil }
	row, err := a.Team.Plan(desired)
	branch := desired.Settings.Worktree
	if err != nil || branch == "" {
		return row, undo, err
	}
	repository, dir := row.Pane.Cwd, a.Root.Worktree(branch)
	made, err := a.addWorktree(ctx, repository, branch, dir)
	if err != nil {
		return row, undo, err
	}
	if made {
		undo = func() error { return changes.RemoveWorktree(context.WithoutCancel(ctx), repository, dir) }
	}
	desired.Pane.Cwd = dir
	row, err = a.Team.Plan(desired)
	return row, undo, err
}
