// Package agent says what MAM must know of an agent CLI. Each CLI answers in a folder of its own.
package agent

import (
	"context"
	"time"

	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Kind is one agent CLI.
type Kind interface {
	Traits() Traits
	// Launch says how to start the CLI. It may write files into the instance's StateDir.
	Launch(ctx context.Context, launch Launch) (Command, error)
	// Inspect reads the agent's state. screen is nil where the caller cannot afford to read it:
	// the answer then rests on the CLI's own signals.
	Inspect(in Instance, screen *mux.Screen) Status

	Signals
	Conversations
}

// Signals are a CLI's own word on its turns.
type Signals interface {
	// Hook translates what the CLI sent to Launch.HookCommand into events for the instance's signal log.
	Hook(payload []byte) []Event
	// Now is the cursor after everything that has happened so far. Its cost does not grow with the transcript.
	Now(in Instance) Cursor
	// Events returns what this process's main conversation did after the cursor, in order, and the next cursor.
	Events(in Instance, after Cursor) ([]Event, Cursor, error)
	// Watch lists the files and folders, besides StateDir, whose changes may bring events or a new state.
	Watch(in Instance) []string
	// Tokens is the total that the CLI recorded for the work between two cursors.
	Tokens(in Instance, from, to Cursor) (total int64, known bool)
}

// Conversations is a CLI's storage. Except for Visited, the agent need not be running.
type Conversations interface {
	// Visited lists the conversations that this very process has had open, oldest first and the current one last.
	// It is empty until the CLI itself has shown an ID.
	Visited(in Instance) []Visit
	// ValidID must reject whatever could be a path, a pattern or a flag.
	ValidID(id string) bool
	// Stored reports whether there is anything to resume.
	Stored(ctx context.Context, in Instance, id string) (bool, error)
	// Use says how to find out who has the conversation open.
	Use(in Instance, id string) (Use, error)
	// Purge removes one conversation and nothing of any other. One that never reached disk is a success.
	Purge(ctx context.Context, in Instance, id string) error
}

// Traits are the fixed facts of a CLI.
type Traits struct {
	// Name is the value of --agent.
	Name    string
	Aliases []string
	// Executable is empty for a kind that needs --command.
	Executable string
	Vendor     string
	// TestedVersion is the version that the tests run; empty if they run none.
	TestedVersion string
	// HomeVariables move the CLI's files. The row keeps them, and HOME, as they were at launch.
	HomeVariables []string
	// NestingVariables tell a CLI that it runs inside another agent. No pane inherits them.
	NestingVariables []string
	// Silent marks a kind with no signals: it is idle while it has no job, and delivery is never confirmed.
	Silent bool
	// AnswersByMessage marks a kind that can neither write a report nor run `mam job` when it is read-only.
	AnswersByMessage bool
	// ReadsWithoutShell marks a kind that, read-only, has no shell, or begins to ask about commands once one is allowed.
	ReadsWithoutShell bool
	// RecordsLate marks a kind whose Tokens has to wait, just after a turn, for the CLI to write them down.
	RecordsLate bool
	// EnterDelay is how long the CLI takes Enter after a paste for a newline.
	EnterDelay time.Duration
	// ExitLine, typed into an empty input box, ends the CLI. Without one it gets SIGTERM.
	ExitLine      string
	InterruptKeys []mux.Key
	// ClearKeys empty an input box that holds text.
	ClearKeys []mux.Key
}

// Instance is one resident agent.
type Instance struct {
	registry.Row
	// StateDir is the instance's private folder, for the signal log and generated settings.
	StateDir string
}

// Launch is a request to start an instance in Pane.Cwd. The signal log is empty at each launch.
type Launch struct {
	Instance
	// Resume asks for the stored conversation ConversationID. Otherwise the conversation is new; a CLI that
	// is told its ID takes ConversationID if that is set, else a fresh one.
	Resume bool
	// Env is the environment that the agent will get.
	Env []string
	// Mam is the absolute path by which briefs tell the agent to run `mam job`.
	Mam string
	// JobsDir holds the briefs to read and the reports to write. It may lie outside Pane.Cwd.
	JobsDir string
	// HookCommand is the argv that takes a hook's payload on standard input and prints nothing.
	HookCommand []string
}

// Command is how to start a CLI.
type Command struct {
	Argv []string
	// Env adds to Launch.Env, and wins over it.
	Env []string
	// ConversationID is empty where the ID has to be discovered.
	ConversationID string
	// Warnings tell the user of settings that the CLI cannot enforce.
	Warnings []string
}

// State is what an agent is doing.
type State string

// Starting is the state of a CLI that does not take input yet. Background work counts as Working.
const (
	Starting State = "starting"
	Idle     State = "idle"
	Working  State = "working"
	Blocked  State = "blocked"
	Dead     State = "dead"
	Unknown  State = "unknown"
)

// Status is one look at an agent. Given a screen, Idle means that the input box is there and has the keyboard.
type Status struct {
	State State
	// Dialog names what a Blocked agent is asking.
	Dialog string
	// Input is the text in the input box, without suggestions. It may be wrapped anywhere.
	Input string
}

// Visit is a conversation that a process had open.
type Visit struct {
	ID string
	// Began is set only on proof that this process started the conversation. Nothing else is ever purged.
	Began bool
}

// Use is one list that serves both the in-use check and its hint.
type Use struct {
	// Paths are files and folders of this conversation alone: whoever has one open is a holder.
	Paths []string
	// PIDs are live processes that the CLI's own records tie to the conversation.
	PIDs []int
	// IsHolder judges a process that has the ID in its command line.
	IsHolder func(argv []string) bool
}
