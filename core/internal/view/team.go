package view

import "multi-agent-mux/core/internal/agent"

// Member is an agent as `mam status` sees it.
type Member struct {
	Name, Kind, Role, Drift, Job string
	State                        agent.State
	// Stopped tells an agent that was stopped from one that died.
	Stopped bool
}

var teamColumns = []column{
	{name: "ROLE", optional: true}, {name: "KIND", optional: true}, {name: "STATE"}, {name: "JOB", optional: true},
	{name: "DRIFT", optional: true},
}

// Team is the board of the agents while there is no run to show.
func Team(title, subtitle string, members []Member) Board {
	board := Board{title: cell{title, strong}, subtitle: subtitle, columns: teamColumns}
	for _, member := range members {
		r, state := row{agent: member.Name}, cell{string(member.State), plain}
		switch {
		case member.Stopped:
			state = cell{"stopped", faint}
		case member.State == agent.Working:
			r.working, state.style = true, active
		case member.State == agent.Blocked:
			r.blocked, state.style = "see its pane", urgent
		case member.State == agent.Dead:
			state.style = bad
		}
		r.cells = []cell{{member.Role, faint}, {member.Kind, faint}, state, {member.Job, plain}, {member.Drift, bad}}
		board.rows = append(board.rows, r)
	}
	return board
}
