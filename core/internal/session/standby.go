package session

import (
	"context"
	"fmt"
	"os"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/parallel"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Standby is an agent whose CLI starts only with its first job, and so not at all if no job comes. That job's line
// is an argument of the CLI, which saves the wait for its input box. It takes three steps: Prepare, Open and Start.
// Only the process that prepared it can start it, and its pane closes if that process dies first.
type Standby struct {
	team     *Team
	agent    Agent
	recipe   recipe
	opening  parallel.Group
	launcher *handshake
}

// Prepare tries a planned row's sandbox and writes its settings. It makes neither a pane nor a row.
// The caller must end with DropStandbys.
func (t *Team) Prepare(ctx context.Context, row registry.Row) (*Standby, error) {
	if err := changes.RefuseTrackedState(ctx, t.Root.Dir); err != nil {
		return nil, err
	}
	a, err := t.Bind(row)
	if err != nil {
		return nil, err
	}
	s := &Standby{team: t, agent: a}
	t.standbys.Store(a.Name, s)
	s.recipe, err = t.recipeFor(ctx, a, false)
	return s, err
}

// Open begins to give the agent its pane and its row, and returns at once.
func (s *Standby) Open(ctx context.Context) {
	s.opening.Go(func() error {
		_, err := s.team.create(ctx, s.agent.Row, func(a *Agent, seen []mux.Trace) (err error) {
			if s.launcher, err = s.team.openPane(ctx, a, s.recipe); err != nil {
				return err
			}
			return a.closeLatecomers(ctx, seen)
		})
		return err
	})
}

// StandbyOf waits until the agent has been opened. It is nil unless the agent's CLI waits for this process.
func (t *Team) StandbyOf(name string) (*Standby, error) {
	stored, found := t.standbys.Load(name)
	if !found {
		return nil, nil
	}
	s := stored.(*Standby)
	return s, s.opening.Wait()
}

// TakesLine reports whether Start delivers its line. If not, the line has to be typed afterwards.
func (s *Standby) TakesLine() bool { return s.recipe.PromptFlag != "" }

// Start runs the CLI, and returns when it has taken the line, or else when it takes input.
func (s *Standby) Start(ctx context.Context, a *Agent, line string) error {
	s.team.standbys.Delete(a.Name)
	given := s.recipe
	if s.TakesLine() {
		given.Argv = append(given.Argv, given.PromptFlag, line)
	}
	err := s.launcher.order(given, a.Pane.Cwd)
	s.launcher.close()
	if err != nil {
		return fmt.Errorf("the pane of %s was closed before its job came: %w", a.Name, err)
	}
	if err := s.team.awaitStart(ctx, *a, s.TakesLine()); err != nil {
		return SettleElsewhere(err, a.Agent)
	}
	return s.team.Follow(ctx, a, false)
}

// SettleElsewhere adds a remedy to the error of an agent that needs a person, and whose pane will not stay for one.
func SettleElsewhere(err error, kind string) error {
	if fault.KindOf(err) != fault.NeedsPerson {
		return err
	}
	return fmt.Errorf("%w\nThat pane closes with this run, so start %s once yourself and settle it there", err, kind)
}

// DropStandbys gives up the agents that never got a job. One that was opened keeps its row until it is dismissed.
func (t *Team) DropStandbys() {
	for name := range t.standbys.Range {
		s, _ := t.StandbyOf(name.(string)) // One that could not be opened has left no pane.
		if s.launcher != nil {
			s.launcher.close()
		}
		_ = os.RemoveAll(s.agent.StateDir)
	}
	t.standbys.Clear()
}
