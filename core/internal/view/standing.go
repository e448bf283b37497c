package view

import (
	"multi-agent-mux/core/internal/loop"
)

// Standing is the board of a run as data, for a program that follows the run.
type Standing struct {
	Run      string          `json:"run"`
	Round    int             `json:"round"`
	Phase    loop.Step       `json:"phase"`
	Agents   []AgentStanding `json:"agents"`
	Findings []loop.Finding  `json:"findings"`
}

// AgentStanding is one row of that board.
type AgentStanding struct {
	Name  string `json:"name"`
	Role  string `json:"role"`
	State string `json:"state"`
	// Blocked says what the agent is asking a person, and Attach how to reach it.
	Blocked string `json:"blocked,omitempty"`
	Attach  string `json:"attach,omitempty"`
}

// StandingOf says where a run and each of its agents stand.
func StandingOf(record loop.Record) Standing {
	standing := Standing{
		Run: record.Run, Round: record.Iteration, Phase: record.Step,
		Agents: []AgentStanding{}, Findings: append([]loop.Finding{}, record.Findings...),
	}
	for _, name := range record.Agents() {
		last := lastJob(record, name)
		standing.Agents = append(standing.Agents, AgentStanding{
			Name: name, Role: record.RoleOf(name), State: agentState(record, last).words,
			Blocked: last.Blocked, Attach: last.Attach,
		})
	}
	return standing
}
