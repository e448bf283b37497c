package app

import (
	"context"
	"errors"
	"time"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/workspace"
)

// The team lock keeps commands that start and stop agents from undoing each other's work. Those that change the whole
// team hold it exclusively. Those that change one agent share it, and take turns at that agent's own lock.

// teamLockPatience lets a command through that comes just before another ends.
const teamLockPatience = time.Second

// lockTeam is for up and down, and is refused during an update. A reset calls takeTeamLock itself, because its loop
// lock already keeps updates out.
func (a *App) lockTeam(ctx context.Context) (*lock.Lock, error) {
	if a.Root.Updating() {
		return nil, workspace.ErrUpdating
	}
	return a.takeTeamLock(ctx, lock.Exclusive)
}

// lockTeamForOne is for create, stop and resume. An update does not refuse it, since updates stop agents that way.
func (a *App) lockTeamForOne(ctx context.Context) (*lock.Lock, error) {
	return a.takeTeamLock(ctx, lock.Shared)
}

func (a *App) takeTeamLock(ctx context.Context, mode lock.Mode) (*lock.Lock, error) {
	if err := a.Root.RefuseDuringReset(); err != nil {
		return nil, err
	}
	held, err := lock.Acquire(ctx, a.Root.Lock("team"), mode, teamLockPatience)
	if errors.Is(err, lock.ErrHeld) {
		return nil, fault.Refused.Errorf("another command is starting or stopping agents " +
			"(`mam up`, `down`, `create`, `stop` or `resume`); try again when it has ended")
	}
	return held, err
}
