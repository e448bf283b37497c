package reset

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/google/uuid"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/workspace"
)

const specVersion = 1

// spec is .mam/reset-spec.json: all that is needed to create the agents again once their rows are gone.
type spec struct {
	Version int      `json:"version"`
	Agents  []*entry `json:"agents"`
}

// entry is one target. How far it has come is read from its row, which a killed reset cannot leave out of step.
type entry struct {
	Name        string            `json:"name"`
	Agent       string            `json:"agent"`
	Role        registry.Role     `json:"role"`
	Mux         string            `json:"mux"`
	Server      string            `json:"server"`
	Socket      string            `json:"socket"`
	Label       string            `json:"label"`
	Settings    registry.Settings `json:"settings"`
	PreviousID  string            `json:"previous_id"`
	OldInstance string            `json:"old_instance"`
	NewInstance string            `json:"new_instance"`
	// OnboardingJob is written before that job exists, so that a rerun knows it for its own.
	OnboardingJob string `json:"onboarding_job,omitempty"`
	Onboarded     bool   `json:"onboarded,omitempty"`
}

func entryOf(row registry.Row) *entry {
	return &entry{
		Name: row.Name, Agent: row.Agent, Role: row.Role, Mux: row.Mux, Server: row.Server,
		Socket: row.Socket, Label: row.Label, Settings: row.Settings,
		PreviousID: row.ConversationID, OldInstance: row.Instance, NewInstance: uuid.NewString(),
	}
}

// desiredRow is the row to create.
func (e *entry) desiredRow() registry.Row {
	return registry.Row{
		Name: e.Name, Agent: e.Agent, Role: e.Role, Instance: e.NewInstance,
		Mux: e.Mux, Server: e.Server, Socket: e.Socket, Label: e.Label, Settings: e.Settings,
	}
}

func (s *spec) find(name string) *entry {
	if i := slices.IndexFunc(s.Agents, func(e *entry) bool { return e != nil && e.Name == name }); i >= 0 {
		return s.Agents[i]
	}
	return nil
}

// CheckSpec refuses a spec that a reset could not go on from.
func CheckSpec(root workspace.Root) error {
	_, err := loadSpec(root)
	return err
}

// loadSpec returns nil where no reset is unfinished.
func loadSpec(root workspace.Root) (*spec, error) {
	var loaded spec
	if err := statefile.ReadJSON(root.ResetSpec(), specVersion, &loaded); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := loaded.check(); err != nil {
		return nil, statefile.Damaged(root.ResetSpec(), err.Error())
	}
	return &loaded, nil
}

func (s *spec) check() error {
	if len(s.Agents) == 0 {
		return errors.New("it lists no agent")
	}
	for i, e := range s.Agents {
		switch {
		case e == nil || e.Name == "" || s.find(e.Name) != e:
			return fmt.Errorf("agent %d has no name of its own", i+1)
		case e.NewInstance == "" || e.NewInstance == e.OldInstance:
			return fmt.Errorf("%s has no new instance", e.Name)
		}
		if _, err := kinds.Named(e.Agent); err != nil {
			return fmt.Errorf("%s: %w", e.Name, err)
		}
	}
	return nil
}
