// Package session is the life cycle of resident agents: create, stop, resume, purge and reconcile.
package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/lock"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/mux/backends"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

const (
	defaultServer     = "mam"
	lifeCyclePatience = 3 * time.Minute
)

// Team is the resident agents of one control root.
type Team struct {
	Root     workspace.Root
	Settings workspace.Settings
	// Notef tells the user of progress and of what could not be done as asked.
	Notef func(format string, args ...any)
	// CancelJobs ends an agent's open jobs. Jobs are built on top of this package, so the caller supplies it.
	CancelJobs func(ctx context.Context, name string) error

	// standbys maps the name of each agent on standby to its *Standby.
	standbys sync.Map
}

// Agent looks a row up by name.
func (t *Team) Agent(name string) (Agent, error) {
	row, err := registry.LoadRow(t.Root, name)
	if err != nil {
		return Agent{}, err
	}
	return t.Bind(row)
}

// Bind gives a row its CLI and its server. It does no I/O on either.
func (t *Team) Bind(row registry.Row) (Agent, error) {
	kind, err := kinds.Named(row.Agent)
	if err != nil {
		return Agent{}, fmt.Errorf("row %s of %s: %w", row.Name, t.Root.Registry(), err)
	}
	server, err := connect(row)
	if err != nil {
		return Agent{}, fmt.Errorf("row %s of %s: %w", row.Name, t.Root.Registry(), err)
	}
	stateDir := t.Root.State("agents", digest(row.Name+"\x00"+row.Instance))
	return Agent{agent.Instance{Row: row, StateDir: stateDir}, kind, server}, nil
}

func connect(row registry.Row) (mux.Server, error) {
	backend, err := backends.Named(row.Mux)
	if err != nil {
		return nil, err
	}
	at := mux.Address{Name: row.Server, Socket: row.Socket}
	if at.Socket == "" {
		if at, err = backend.Locate(cmp.Or(row.Server, defaultServer)); err != nil {
			return nil, err
		}
	}
	return backend.Connect(at), nil
}

// digest makes a file name of text from the registry.
func digest(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }

// LockFile is the file of one of the agent's locks.
func (t *Team) LockFile(purpose, name string) string {
	return t.Root.Lock(purpose + "-" + digest(name))
}

// lockLifeCycle keeps two commands from starting or stopping the same agent at once.
func (t *Team) lockLifeCycle(ctx context.Context, name string, patience time.Duration) (*lock.Lock, error) {
	held, err := lock.Acquire(ctx, t.LockFile("agent", name), lock.Exclusive, patience)
	if errors.Is(err, lock.ErrHeld) {
		return nil, fault.Refused.Errorf("another command is starting or stopping %s; try again (%w)",
			name, lock.ErrHeld)
	}
	return held, err
}

// withAgent runs change on the row as it is once the life-cycle lock is held.
func (t *Team) withAgent(ctx context.Context, name string, patience time.Duration, change func(*Agent) error) error {
	// The name is checked before the lock too, so that a wrong one leaves no lock file.
	if _, err := t.Agent(name); err != nil {
		return err
	}
	held, err := t.lockLifeCycle(ctx, name, patience)
	if err != nil {
		return err
	}
	defer held.Release()
	a, err := t.Agent(name)
	if err != nil {
		return err
	}
	return change(&a)
}

// save changes the agent's row, unless another instance has taken its place.
func (t *Team) save(ctx context.Context, a *Agent, change func(*registry.Registry, *registry.Row)) error {
	return registry.Update(ctx, t.Root, func(rows *registry.Registry) error {
		row := rows.Find(a.Name)
		if row == nil || row.Instance != a.Instance.Instance {
			return fmt.Errorf("%s was replaced meanwhile; see `mam status`", a.Name)
		}
		change(rows, row)
		a.Row = *row
		return nil
	})
}

// Caller returns the running row in whose pane this process runs.
func Caller(rows *registry.Registry) (registry.Row, bool) {
	running := rows.Running()
	lineage := proc.OwnLineage()
	for _, isCaller := range []func(registry.Row) bool{
		func(row registry.Row) bool { return slices.Contains(lineage, row.Process()) },
		func(row registry.Row) bool {
			instance := cmp.Or(os.Getenv(instanceVariable), row.Instance)
			return row.Name == os.Getenv(SessionVariable) && row.Instance == instance
		},
		sitsInPane,
	} {
		if i := slices.IndexFunc(running, isCaller); i >= 0 {
			return running[i], true
		}
	}
	return registry.Row{}, false
}

func sitsInPane(row registry.Row) bool {
	backend, err := backends.Named(row.Mux)
	if err != nil {
		return false
	}
	at, paneID, inside := backend.Caller()
	return inside && at.Socket == row.Socket && paneID == row.Pane.ID && row.Process().Alive()
}
