package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

const resumedIDPatience = 20 * time.Second

// Resumption says what Resume had to do.
type Resumption string

// StartedAnew is for an agent whose CLI has no conversation to open, as when it never had a turn.
const (
	AlreadyRunning Resumption = "already running"
	Resumed        Resumption = "resumed"
	StartedAnew    Resumption = "started anew"
)

// Resume brings the agent back with the same conversation and settings.
func (t *Team) Resume(ctx context.Context, name string) (resumed Agent, how Resumption, err error) {
	admission, err := t.Root.Admit(ctx)
	if err != nil {
		return resumed, how, err
	}
	defer admission.Release()
	err = t.withAgent(ctx, name, lifeCyclePatience, func(a *Agent) (err error) {
		how, err = t.resume(ctx, a)
		resumed = *a
		return err
	})
	return resumed, how, err
}

func (t *Team) resume(ctx context.Context, a *Agent) (Resumption, error) {
	if err := changes.RefuseTrackedState(ctx, t.Root.Dir); err != nil {
		return "", err
	}
	if _, err := t.stopIfUseless(ctx, a); err != nil {
		return "", err
	}
	if a.Alive() {
		return AlreadyRunning, errors.Join(t.finishStarting(ctx, *a), t.Follow(ctx, a, false))
	}
	if a.Status == registry.Terminated {
		return "", fmt.Errorf("%s was purged, so there is nothing to resume; start it again with `mam create`", a.Name)
	}
	if err := t.Root.RefuseDuringReset(); err != nil {
		return "", err
	}
	if err := t.stop(ctx, a, exitedByItself); err != nil {
		return "", err
	}
	stored, err := t.checkResumable(ctx, a)
	if err != nil {
		return "", err
	}
	if left := a.ConversationID == "" && len(a.Earlier) > 0; !stored && !left {
		t.Notef("note: %s had no conversation on disk yet", a.Name)
	}
	if stored && a.Displaced == registry.RootMoved {
		return t.resumeAfterMove(ctx, a)
	}
	how, err := t.relaunch(ctx, a, stored)
	if stored && failedToStart(ctx, err) && !a.Kind.Offers(a.Instance).Resume {
		return t.resume(ctx, a) // Only this start has shown that the CLI cannot resume.
	}
	return how, err
}

// resumeAfterMove begins a new conversation if the CLI cannot go on with the old one in the new folder. If that does
// not start either, the move was not the cause, and the row keeps the old one.
func (t *Team) resumeAfterMove(ctx context.Context, a *Agent) (Resumption, error) {
	stopped := *a
	if a.Kind.FollowsMoves {
		if how, err := t.relaunch(ctx, a, true); !failedToStart(ctx, err) {
			return how, err
		}
		*a = stopped
	}
	a.Follow("", true)
	how, err := t.relaunch(ctx, a, false)
	if failedToStart(ctx, err) {
		restore := func(_ *registry.Registry, row *registry.Row) { *row = stopped.Row }
		return how, errors.Join(err, t.save(ctx, a, restore))
	}
	t.Notef("note: %s begins a new conversation, because the old one belongs to the former folder", a.Name)
	return how, err
}

func failedToStart(ctx context.Context, err error) bool {
	return err != nil && fault.KindOf(err) == fault.Failed && ctx.Err() == nil
}

// relaunch starts a stopped agent, in its conversation if that is stored.
func (t *Team) relaunch(ctx context.Context, a *Agent, stored bool) (Resumption, error) {
	seen, err := t.prepareLaunch(ctx, a)
	if err != nil {
		return "", err
	}
	how := StartedAnew
	if stored {
		how, a.Used = Resumed, a.ConversationID
	}
	if err = t.launch(ctx, a, stored, seen); err == nil {
		err = t.AwaitReady(ctx, *a)
	}
	if err == nil && stored {
		err = t.checkOpened(ctx, *a)
	}
	if err != nil && fault.KindOf(err) != fault.NeedsPerson {
		return how, errors.Join(err, t.undoResume(context.WithoutCancel(ctx), a))
	}
	return how, errors.Join(err, t.Follow(ctx, a, false))
}

// finishStarting keeps an agent that has not got past its start, as at a login, from passing for resumed.
func (t *Team) finishStarting(ctx context.Context, a Agent) error {
	if len(a.visits()) > 0 {
		return nil
	}
	if status, _, _ := a.Look(ctx); status.State != agent.Starting && status.State != agent.Blocked {
		return nil
	}
	return t.AwaitReady(ctx, a)
}

// undoResume ends the agent without recording its conversation. The row must keep the ID that was to be resumed,
// whatever the CLI opened in its place.
func (t *Team) undoResume(ctx context.Context, a *Agent) error {
	ended := t.endProcesses(ctx, *a)
	if stored, err := t.Agent(a.Name); err != nil || stored.Status != registry.Running {
		return errors.Join(ended, err)
	}
	return errors.Join(ended, t.markStopped(ctx, a, "resume_failed"))
}

// checkResumable tells a conversation that never began from one that was lost, and checks that the agent can start.
func (t *Team) checkResumable(ctx context.Context, a *Agent) (stored bool, err error) {
	id := a.ConversationID
	if id != "" && !a.Kind.Offers(a.Instance).Resume {
		t.Notef("note: %s: its CLI cannot open a conversation again, so it starts anew with an empty context", a.Name)
		a.Follow("", true) // which keeps the old ID for a purge
	} else if id != "" {
		if !a.Kind.ValidID(id) {
			return false, fmt.Errorf("the ID %q of %s is not a %s conversation ID; correct the row in %s",
				id, a.Name, a.Agent, t.Root.Registry())
		}
		if stored, err = a.Kind.Stored(ctx, a.Instance, id); err != nil {
			return false, err
		}
		if !stored && a.Used == id {
			return false, fmt.Errorf("conversation %s of %s no longer exists, so it was not resumed; "+
				"free the name with `mam stop --session %s --purge-conversation`, then create it again",
				id, a.Name, text.ShellCommand(a.Name))
		}
	}
	if _, err := workspace.RealDir(a.Pane.Cwd); err != nil {
		return false, fmt.Errorf("the workspace of %s is gone: %w; restore it first", a.Name, err)
	}
	row, err := t.Plan(a.Row)
	if err == nil {
		*a, err = t.Bind(row)
	}
	return stored, err
}

// checkOpened catches a CLI that answers an unknown ID with a new conversation.
func (t *Team) checkOpened(ctx context.Context, a Agent) error {
	opened, err := t.AwaitConversation(ctx, a, resumedIDPatience)
	if err != nil {
		return fault.Failed.Errorf("conversation %s was not resumed: %w", a.ConversationID, err)
	}
	if opened != a.ConversationID {
		return fmt.Errorf("conversation %s was not resumed: %s opened %s instead, and was stopped",
			a.ConversationID, a.Name, opened)
	}
	return nil
}
