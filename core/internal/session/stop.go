package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/registry"
)

const (
	exitPatience     = 3 * time.Second
	leftoverPatience = 5 * time.Second
)

// Stop ends the agent and keeps its conversation. It returns the row as it is afterwards.
func (t *Team) Stop(ctx context.Context, name, reason string) (row registry.Row, err error) {
	a, err := t.Agent(name)
	if err != nil {
		return row, err
	}
	return t.StopInstance(ctx, name, a.Instance.Instance, reason)
}

// StopInstance is Stop for a caller that must not touch a later agent of the same name.
func (t *Team) StopInstance(ctx context.Context, name, instance, reason string) (row registry.Row, err error) {
	err = t.withInstance(ctx, name, instance, func(a *Agent) error {
		err := t.stopEveryCopy(ctx, a, reason)
		row = a.Row
		return err
	})
	return row, err
}

func (t *Team) withInstance(ctx context.Context, name, instance string, change func(*Agent) error) error {
	return t.withAgent(ctx, name, lifeCyclePatience, func(a *Agent) error {
		if a.Instance.Instance != instance {
			return fault.Refused.Errorf("%s was created anew meanwhile, so it is left alone; see `mam status`", name)
		}
		return change(a)
	})
}

// stop is not cut short by a signal. Half a stop would leave the row wrong, and an agent that stops itself gets SIGHUP.
func (t *Team) stop(ctx context.Context, a *Agent, reason string) error {
	if a.Status != registry.Running {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	a.renewSocket(ctx)
	if err := a.checkStoppable(ctx); err != nil {
		return err
	}
	if err := t.Follow(ctx, a, false); err != nil {
		return err
	}
	if err := t.CancelJobs(ctx, a.Name); err != nil {
		return err
	}
	if err := t.endProcesses(ctx, *a); err != nil {
		return err
	}
	// Some CLIs name their conversation only as they exit.
	if err := t.Follow(ctx, a, false); err != nil {
		return err
	}
	if id := a.ConversationID; id != a.Used && a.Kind.ValidID(id) {
		// A person's turns count too: if what is stored now goes missing, resume must say so.
		if stored, _ := a.Kind.Stored(ctx, a.Instance, id); stored {
			a.Used = id
		}
	}
	return t.markStopped(ctx, a, reason)
}

func (a Agent) checkStoppable(ctx context.Context) error {
	if a.unverifiable() {
		return fmt.Errorf("%s was not started by this version of MAM, so pid %d may be another program's by now; "+
			"end the agent in its pane, then stop it again", a.Name, a.Pane.PID)
	}
	if _, err := a.Server.Panes(ctx); err != nil && !PaneGone(err) {
		return err
	}
	return nil
}

// unverifiable reports whether the row's pid is in use, but the row has no start time to tell by whom.
func (a Agent) unverifiable() bool {
	if a.Pane.Start != "" {
		return false
	}
	_, err := proc.Identify(a.Pane.PID)
	return err == nil
}

func (t *Team) markStopped(ctx context.Context, a *Agent, reason string) error {
	return t.save(ctx, a, func(_ *registry.Registry, row *registry.Row) {
		row.Status, row.StopReason, row.Used = registry.Stopped, reason, a.Used
		row.Pane = registry.Pane{Cwd: row.Pane.Cwd, Unknown: row.Pane.Unknown}
	})
}

// endProcesses asks the agent to exit, closes its pane, and kills what is left of the processes that it started.
func (t *Team) endProcesses(ctx context.Context, a Agent) error {
	started := a.processes()
	if a.Alive() {
		// herdr kills a closed pane's whole session, which would include this process if the agent is stopping itself.
		proc.LeaveSessionOf(a.Process())
		a.askToExit(ctx)
		proc.AwaitExit([]proc.ID{a.Process()}, exitPatience)
	}
	var closed error
	if a.Pane.Mark != "" {
		closed = a.Server.Close(ctx, a.MuxPane())
	}
	started = append(started, a.processes()...)
	proc.Signal(started, syscall.SIGTERM)
	// A process that ends may start another as it goes, so the list is taken again.
	if left := append(proc.AwaitExit(started, leftoverPatience), a.processes()...); len(left) > 0 {
		proc.Signal(left, syscall.SIGKILL)
		if left = proc.AwaitExit(left, leftoverPatience); len(left) > 0 {
			stuck := fmt.Errorf("pid %d of %s cannot be ended from here; end it, then stop again", left[0].PID, a.Name)
			return errors.Join(closed, stuck)
		}
	}
	return closed
}

func (a Agent) askToExit(ctx context.Context) {
	if a.Kind.ExitLine != "" {
		status, _, _ := a.Look(ctx)
		if status.State == agent.Idle && status.Input == "" && a.Submit(ctx, a.Kind.ExitLine) == nil {
			return
		}
	}
	proc.Signal([]proc.ID{a.Process()}, syscall.SIGTERM)
}

// processes lists the agent and what it started, except this process.
func (a Agent) processes() []proc.ID {
	var found []proc.ID
	if a.Process().Alive() {
		found = append(proc.Descendants(a.Pane.PID), a.Process())
	}
	if a.Instance.Instance != "" {
		found = append(found, proc.Marked(instanceVariable+"="+a.Instance.Instance)...)
	}
	return slices.DeleteFunc(found, func(id proc.ID) bool { return id.PID == os.Getpid() })
}
