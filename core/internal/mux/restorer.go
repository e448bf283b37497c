package mux

import "context"

// Restorer is a Server that brings its panes back after a restart, under their old IDs but with new Marks,
// and may resume the agents in them by itself, without MAM's launch settings.
type Restorer interface {
	// Start starts the server unless it runs, and returns once its panes are back. env is as Spec.ServerEnv.
	Start(ctx context.Context, env []string) error
	// Traces describes every pane, in one call to the server.
	Traces(ctx context.Context) ([]Trace, error)
	// FirstProcess is the pid of the pane's first process, or 0 if the server has not started one yet.
	FirstProcess(ctx context.Context, pane Pane) (int, error)
}

// Trace is what a pane keeps across a restart. It tells which agent the pane belonged to.
type Trace struct {
	Pane
	// Name is the Spec.Name that the pane was opened with, unless a person has renamed it.
	Name string
	Dir  string
	// Conversation is the one that the pane's agent has open, or that the server is about to resume there.
	Conversation string
	// Unconfirmed is set if the server only remembers the Conversation, and sees no agent in the pane.
	// One may be about to start there, may have failed to, or may be of a kind that the server cannot see.
	Unconfirmed bool
	// Busy is set while the pane's agent is in mid-turn.
	Busy bool
}
