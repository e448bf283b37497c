package present

import (
	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// The types in this file are the JSON forms of agents.

type rowJSON struct {
	Name           string          `json:"name"`
	Agent          string          `json:"agent"`
	Role           registry.Role   `json:"role"`
	Status         registry.Status `json:"status"`
	ConversationID string          `json:"conversation_id"`
	Mux            string          `json:"mux"`
	Server         string          `json:"server"`
	Label          string          `json:"label"`
	Pane           paneJSON        `json:"pane"`
}

type paneJSON struct {
	ID  string `json:"id"`
	PID int    `json:"pid"`
	Cwd string `json:"cwd"`
}

type agentJSON struct {
	rowJSON
	Attach string `json:"attach,omitempty"`
}

type startJSON struct {
	agentJSON
	Result  string   `json:"result"`
	Differs []string `json:"differs,omitempty"`
	Error   string   `json:"error,omitempty"`
}

type statusJSON struct {
	rowJSON
	State agent.State   `json:"state"`
	Drift session.Drift `json:"drift"`
	Job   string        `json:"job"`
}

// sessionsJSON is the result of a command that covers several agents. Its list is never null.
func sessionsJSON[T, J any](agents []T, describe func(T) J) map[string][]J {
	described := make([]J, len(agents))
	for i, a := range agents {
		described[i] = describe(a)
	}
	return map[string][]J{"sessions": described}
}

func describeRow(row registry.Row) rowJSON {
	return rowJSON{
		Name: row.Name, Agent: row.Agent, Role: row.Role, Status: row.Status, ConversationID: row.ConversationID,
		Mux: row.Mux, Server: row.Server, Label: row.Label, Pane: paneJSON{row.Pane.ID, row.Pane.PID, row.Pane.Cwd},
	}
}

func describeAgent(a session.Agent) agentJSON {
	described := agentJSON{rowJSON: describeRow(a.Row)}
	if a.Status == registry.Running {
		described.Attach = a.Attach()
	}
	return described
}

func describeStart(result app.StartResult) startJSON {
	described := startJSON{agentJSON: describeAgent(result.Agent), Result: result.Result, Differs: result.Differs}
	if result.Err != nil {
		described.Error = result.Err.Error()
	}
	return described
}

func describeStatus(a app.AgentStatus) statusJSON {
	return statusJSON{describeRow(a.Row), a.State, a.Drift, a.Job}
}
