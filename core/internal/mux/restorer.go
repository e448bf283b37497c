package mux

import "context"

// Restorer is a Server that brings its panes back after a restart, under their old IDs but with new Marks,
// and may resume the agents in them by itself, without MAM's launch settings.
type Restorer interface {
	// Start starts the server unless it runs, and returns once its panes are back. env is as Spec.ServerEnv.
	Start(ctx context.Context, env []string) error
	// Namesakes lists the panes that were opened with this Spec.Name, before or since the server last started.
	Namesakes(ctx context.Context, name string) ([]Namesake, error)
}

// Namesake is a pane that bears an agent's name. That alone does not make it the agent's.
type Namesake struct {
	Pane
	Dir string
	// PID is the pane's first process, or 0 while the server has yet to start one.
	PID int
	// Conversation is the one that the server has resumed in the pane, or is about to.
	Conversation string
	// Busy is set while an agent in the pane is in mid-turn.
	Busy bool
}
