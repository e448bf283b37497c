package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/reset"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// PreviewReset returns what a reset would cover, beside the error that it would be refused with. It changes nothing.
// The overview is nil if not even the targets can be told.
func (a *App) PreviewReset(ctx context.Context) (*reset.Overview, error) {
	planned, refusal := a.planReset(ctx)
	if planned == nil {
		return nil, refusal
	}
	overview, err := planned.Overview()
	if err != nil {
		return nil, err
	}
	return &overview, refusal
}

// Reset purges each target and creates it again. It first shows the targets to confirm, whose error calls it off.
// The overview says how far each target came, and is nil if nothing was begun.
func (a *App) Reset(ctx context.Context, confirm func(reset.Overview) error) (*reset.Overview, error) {
	// A check without the lock names every cause of a refusal, and gets in nobody's way. reset.sh has made that check
	// before it hands the lock over.
	if os.Getenv(workspace.LoopLockVariable) == "" {
		if _, err := a.planReset(ctx); err != nil {
			return nil, err
		}
	}
	held, err := a.Root.LoopLock().Take(ctx, workspace.HolderReset)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	team, err := a.takeTeamLock(ctx, lock.Exclusive)
	if err != nil {
		return nil, err
	}
	defer team.Release()
	planned, err := a.planReset(ctx)
	if err != nil {
		return nil, err
	}
	overview, err := planned.Overview()
	if err != nil {
		return nil, err
	}
	if err := confirm(overview); err != nil {
		return nil, err
	}
	failed := planned.Run(ctx)
	if overview, err = planned.Overview(); err != nil {
		return nil, errors.Join(failed, err)
	}
	return &overview, failed
}

// planReset returns the reset beside the refusal of its preflight.
func (a *App) planReset(ctx context.Context) (*reset.Reset, error) {
	planned, err := reset.Open(ctx, a.Team, a.Jobs)
	if err != nil {
		return nil, err
	}
	if err := planned.Preflight(ctx); err != nil {
		return planned, err
	}
	// An untrusted file will do, and a broken one is reported by the commands that need it.
	file, _ := teamfile.Load(a.Root)
	if err := checkRecreated(planned, file); err != nil {
		return planned, err
	}
	var causes []error
	for _, row := range planned.Desired() {
		causes = append(causes, refuseNarrowed(a.Root, file, row))
	}
	return planned, reset.Refusal(causes...)
}

// checkRecreated refuses to bring a purged agent back with other settings than the team file has now. Such an agent's
// row cannot show that the user has taken a permission away since the reset began.
func checkRecreated(planned *reset.Reset, file teamfile.File) error {
	purged, err := planned.Recreating()
	if err != nil {
		return err
	}
	var causes []error
	for _, member := range MembersOf(file) {
		i := slices.IndexFunc(purged, func(row registry.Row) bool { return row.Name == member.Row.Name })
		if i < 0 {
			continue
		}
		if _, changed := teamfile.Differences(member.Row, purged[i]); len(changed) > 0 {
			causes = append(causes, fmt.Errorf("%s would come back with other settings than %s has (%s); "+
				"run `mam up` first", member.Row.Name, teamfile.Name, strings.Join(changed, ", ")))
		}
	}
	return reset.Refusal(causes...)
}

// noteUnfinishedReset is for the start of a run, whose agents the user may believe to have empty contexts.
func (a *App) noteUnfinishedReset() {
	if reset.Unfinished(a.Root) {
		a.user.Notef("warning: a reset is unfinished, so some agents may still have their old contexts; " +
			"`mam reset` goes on with it")
	}
}
