package app

import (
	"fmt"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/workspace"
)

// AgentOfKind finds an agent by its name, and checks its kind if one is given.
func (a *App) AgentOfKind(name, kindName string) (session.Agent, error) {
	found, err := a.Team.Agent(name)
	if err != nil || kindName == "" {
		return found, err
	}
	kind, err := kinds.Named(kindName)
	if err != nil {
		return found, fault.Usage.Errorf("%w", err)
	}
	if kind.Name != found.Kind.Name {
		return found, fmt.Errorf("%s is a %s agent, not %s; correct --agent or leave it out",
			found.Name, found.Agent, kindName)
	}
	return found, nil
}

// ConversationID returns the conversation of the one agent of a kind that works in dir. It is empty if there is no
// such agent, or if there are several and name does not pick one.
func (a *App) ConversationID(dir, kindName, name string) (string, error) {
	kind, err := kinds.Named(kindName)
	if err != nil {
		return "", fault.Usage.Errorf("%w", err)
	}
	if dir, err = workspace.RealDir(dir); err != nil {
		return "", fault.Usage.Errorf("the workspace %w", err)
	}
	rows, err := registry.Load(a.Root)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, row := range rows.Sessions {
		named := name == "" || row.Name == name
		if !named || !row.WorksIn(dir) || row.Agent != kind.Name || row.Status == registry.Terminated {
			continue
		}
		if bound, err := a.Team.Bind(row); err == nil {
			row = bound.Followed(rows)
		}
		if kind.ValidID(row.ConversationID) && !rows.IsProtected(row.ConversationID) {
			ids = append(ids, row.ConversationID)
		}
	}
	if len(ids) > 1 {
		a.user.Notef("note: %d such agents work there; name one with --session", len(ids))
	}
	if len(ids) != 1 {
		return "", nil
	}
	return ids[0], nil
}
