package session

import (
	"context"
	"errors"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

const resumedIDPatience = 20 * time.Second

// Resumption says what Resume had to do.
type Resumption string

// StartedAnew is for an agent whose conversation never had a turn, so that its CLI stored nothing.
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
	seen, err := a.makeWay(ctx)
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

// undoResume is no stop: the row must keep its ID, whatever the CLI opened in its place.
func (t *Team) undoResume(ctx context.Context, a *Agent) error {
	ended := t.endProcesses(ctx, *a)
	if stored, err := t.Agent(a.Name); err != nil || stored.Status != registry.Running {
		return errors.Join(ended, err)
	}
	return errors.Join(ended, t.markStopped(ctx, a, "resume_failed"))
}

// checkResumable tells a conversation that never began from one that was lost, and completes an older row.
func (t *Team) checkResumable(ctx context.Context, a *Agent) (stored bool, err error) {
	id := a.ConversationID
	if id != "" {
		if !a.Kind.ValidID(id) {
			return false, fmt.Errorf("the ID %q of %s is not a %s conversation ID; correct the row in %s", id, a.Name, a.Agent, t.Root.Registry())
		}
		if stored, err = a.Kind.Stored(ctx, a.Instance, id); err != nil {
			return false, err
		}
		if !stored && (a.Used == id || a.Instance.Instance == "") {
			return false, fmt.Errorf("conversation %s of %s no longer exists, so it was not resumed; free the name with "+
				"`mam stop --session %s --purge-conversation`, then create it again", id, a.Name, text.ShellCommand(a.Name))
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
		return fmt.Errorf("conversation %s was not resumed: %s opened %s instead, and was stopped", a.ConversationID, a.Name, opened)
	}
	return nil
}
