package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

// Create starts a planned row and returns when the agent is ready. At a dialog (fault.NeedsPerson) the pane
// and the row stay; after any other error nothing does.
func (t *Team) Create(ctx context.Context, row registry.Row) (Agent, error) {
	if err := changes.RefuseTrackedState(ctx, t.Root.Dir); err != nil {
		return Agent{}, err
	}
	return t.create(ctx, row, func(a *Agent, seen []mux.Trace) error {
		if err := t.launch(ctx, a, false, seen); err != nil {
			return err
		}
		return t.AwaitReady(ctx, *a)
	})
}

// create claims the row's name, and calls start to make the pane. It passes start the panes that makeWay saw.
func (t *Team) create(ctx context.Context, row registry.Row, start func(*Agent, []mux.Trace) error) (Agent, error) {
	a, err := t.Bind(row)
	if err != nil {
		return a, err
	}
	admission, err := t.Root.Admit(ctx)
	if err != nil {
		return a, err
	}
	defer admission.Release()
	if _, err := t.vacancy(row); err != nil {
		return a, err
	}
	held, err := t.lockLifeCycle(ctx, row.Name, lifeCyclePatience)
	if err != nil {
		return a, err
	}
	defer held.Release()
	replaced, err := t.vacancy(row)
	if err != nil {
		return a, err
	}
	if replaced != nil {
		a.inherit(*replaced)
	}
	// This check comes before a server is started for the agent.
	if err := t.CheckExecutable(row); err != nil {
		return a, err
	}
	seen, err := t.prepareLaunch(ctx, &a)
	if err != nil {
		return a, err
	}
	if err = start(&a, seen); err != nil && fault.KindOf(err) != fault.NeedsPerson {
		return a, errors.Join(err, t.undoCreate(context.WithoutCancel(ctx), a, replaced))
	}
	return a, errors.Join(err, t.Follow(ctx, &a, false))
}

// inherit keeps what must outlive the row that the agent replaces: the user's own keys, and the conversations that a
// person opened in its pane, which stay safe from the purge of whichever agent began them.
func (a *Agent) inherit(replaced registry.Row) {
	a.Unknown, a.Pane.Unknown, a.Settings.Unknown = replaced.Unknown, replaced.Pane.Unknown, replaced.Settings.Unknown
	a.Borrowed = replaced.Borrowed
}

// prepareLaunch records the folder that the agent starts in, and gets its server ready. It returns makeWay's panes.
func (t *Team) prepareLaunch(ctx context.Context, a *Agent) ([]mux.Trace, error) {
	a.Pane.Inode, a.Displaced = workspace.Inode(a.Pane.Cwd), ""
	t.renewSocketFor(ctx, *a)
	return a.makeWay(ctx)
}

// vacancy returns the terminated row that a new one may replace, if there is one.
func (t *Team) vacancy(row registry.Row) (*registry.Row, error) {
	rows, err := registry.Load(t.Root)
	if err != nil {
		return nil, err
	}
	old := rows.Find(row.Name)
	name := text.ShellCommand(row.Name)
	switch {
	case old == nil:
		return nil, nil
	case old.Status != registry.Terminated:
		return nil, fmt.Errorf("an agent named %s exists already (%s); choose another --session, "+
			"bring it back with `mam resume --session %[1]s`, "+
			"or free the name with `mam stop --session %[1]s --purge-conversation`", name, old.Status)
	case old.Role != "" && old.Role != row.Role:
		return nil, fmt.Errorf("%s is a %s, and a role never changes; choose another --session", name, old.Role)
	}
	return old, nil
}

// Discard removes an agent that exited before it was of any use.
func (t *Team) Discard(ctx context.Context, a Agent) error {
	held, err := t.lockLifeCycle(ctx, a.Name, lifeCyclePatience)
	if err != nil {
		return err
	}
	defer held.Release()
	// If the row names another process by now, somebody has stopped the agent on purpose.
	if now, err := t.Agent(a.Name); err != nil || now.Process() != a.Process() {
		return err
	}
	return t.undoCreate(ctx, a, nil)
}

func (t *Team) undoCreate(ctx context.Context, a Agent, replaced *registry.Row) error {
	ended := t.endProcesses(ctx, a)
	_ = os.RemoveAll(a.StateDir)
	if a.Status != registry.Running {
		return ended
	}
	return errors.Join(ended, registry.Update(ctx, t.Root, func(rows *registry.Registry) error {
		if replaced != nil {
			rows.Put(*replaced)
		}
		isOwn := func(row registry.Row) bool { return row.Instance == a.Row.Instance }
		rows.Sessions = slices.DeleteFunc(rows.Sessions, isOwn)
		return nil
	}))
}
