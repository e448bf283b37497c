package agent

import (
	"context"
	"time"

	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Kind is one agent CLI: its fixed facts, and functions for what is particular to it. Only Name and Launch are
// required. WithDefaults supplies the other functions.
type Kind struct {
	// Name is the value of --agent.
	Name    string
	Aliases []string
	// Executable is empty for a kind that needs --command.
	Executable string
	Vendor     string
	// Namesake is a piece of the version text of another program that has the same name as Executable.
	Namesake string
	// TestedVersion is the version that the tests run; empty if they run none.
	TestedVersion string
	// AlsoTested is a tested version of another major release, which has its own package.
	AlsoTested string
	// HomeVariables move the CLI's files. The row keeps them, and HOME, as they were at launch.
	HomeVariables []string
	// NestingVariables tell a CLI that it runs inside another agent. No pane inherits them.
	NestingVariables []string
	// FollowsMoves marks a kind that is known to resume a conversation in the folder where it is started. Other CLIs
	// may go back to the folder where the conversation began, so after a move they get a new conversation.
	FollowsMoves bool
	// Silent marks a kind with no signals: it is idle while it has no job, and delivery is never confirmed.
	Silent bool
	// AnswersByMessage marks a kind whose events hold what the model says. When it is read-only, it can neither write a
	// report nor run `mam job`.
	AnswersByMessage bool
	// OnlyByMessage marks a kind whose final message is its report at every level.
	OnlyByMessage bool
	// RecordsLate marks a kind whose Tokens has to wait, just after a turn, for the CLI to write them down.
	RecordsLate bool
	// KeepsToHosts marks a kind whose sandbox can keep commands to a list of hosts.
	KeepsToHosts bool
	// NeedsSandbox marks a kind that cannot even read a brief where CheckSandbox fails, and is then not started.
	NeedsSandbox bool
	// TakesEffort marks a kind whose Launch passes on the setting effort.
	TakesEffort bool
	// EnterDelay is how long the CLI takes Enter after a paste for a newline.
	EnterDelay time.Duration
	// ExitLine, typed into an empty input box, ends the CLI. Without one it gets SIGTERM.
	ExitLine      string
	InterruptKeys []mux.Key
	// ClearKeys empty an input box that holds text.
	ClearKeys []mux.Key

	// CheckSandbox returns nil if the CLI's commands can be confined on this machine, and otherwise the cause with
	// its remedy. It is nil for a kind that never has a sandbox.
	CheckSandbox func(ctx context.Context, in Instance) error
	// SetsOwnPermissions, if it is not nil, reports whether the user's agent args replace MAM's permissions.
	SetsOwnPermissions func(in Instance) bool
	// Launch says how to start the CLI. It may write files into the instance's StateDir.
	Launch func(ctx context.Context, launch Launch) (Command, error)
	// Inspect reads the agent's state. screen is nil where the caller cannot afford to read it:
	// the answer then rests on the CLI's own signals. By default the agent is idle.
	Inspect func(in Instance, screen *mux.Screen) Status

	// The next functions read the CLI's own word on its turns. By default it gives none.

	// Hook translates what the CLI sent to Launch.HookCommand into events for the instance's signal log.
	Hook func(payload []byte) []Event
	// AfterHook runs in the hook's process for each of those events, once it is in the log.
	AfterHook func(stateDir string, event Event)
	// Now is the cursor after everything that has happened so far. Its cost does not grow with the transcript.
	Now func(in Instance) Cursor
	// Events returns what this process's main conversation did after the cursor, in order, and the next cursor.
	Events func(in Instance, after Cursor) ([]Event, Cursor, error)
	// Watch lists the files and folders, besides StateDir, whose changes may bring events or a new state.
	Watch func(in Instance) []string
	// Tokens is the total that the CLI recorded for the work between two cursors.
	Tokens func(in Instance, from, to Cursor) (total int64, known bool)

	// The next functions reach the CLI's stored conversations. Except for Visited, the agent need not be running.
	// By default the agent has the one UUID that it was launched with, and there is nothing to delete.

	// Visited lists the conversations that this very process has had open, oldest first and the current one last.
	// It is empty until the CLI itself has shown an ID.
	Visited func(in Instance) []Visit
	// ValidID must reject whatever could be a path, a pattern or a flag.
	ValidID func(id string) bool
	// Offers says what the CLI can do with a stored conversation. By default it can do both.
	Offers func(in Instance) Offers
	// Stored reports whether there is anything to resume.
	Stored func(ctx context.Context, in Instance, id string) (bool, error)
	// Use says how to find out who has the conversation open.
	Use func(in Instance, id string) (Use, error)
	// Purge removes one conversation and nothing of any other. One that never reached disk is a success.
	Purge func(ctx context.Context, in Instance, id string) error
}

// ReportsByMessage reports whether the final message of an agent at this level is its report.
func (k Kind) ReportsByMessage(level registry.Permissions) bool {
	return k.OnlyByMessage || k.AnswersByMessage && level == registry.ReadOnly
}

// WithDefaults fills in each function that the kind leaves out, except CheckSandbox and SetsOwnPermissions.
func (k Kind) WithDefaults() Kind {
	if k.Inspect == nil {
		k.Inspect = func(Instance, *mux.Screen) Status { return Status{State: Idle} }
	}
	if k.Hook == nil {
		k.Hook = func([]byte) []Event { return nil }
	}
	if k.AfterHook == nil {
		k.AfterHook = func(string, Event) {}
	}
	if k.Now == nil {
		k.Now = func(Instance) Cursor { return nil }
	}
	if k.Events == nil {
		k.Events = func(_ Instance, after Cursor) ([]Event, Cursor, error) { return nil, after, nil }
	}
	if k.Watch == nil {
		k.Watch = func(Instance) []string { return nil }
	}
	if k.Tokens == nil {
		k.Tokens = func(Instance, Cursor, Cursor) (int64, bool) { return 0, false }
	}
	return k.withDefaultStorage()
}

func (k Kind) withDefaultStorage() Kind {
	if k.Visited == nil {
		k.Visited = launchedConversation
	}
	if k.ValidID == nil {
		k.ValidID = IsUUID
	}
	if k.Offers == nil {
		k.Offers = func(Instance) Offers { return Offers{Resume: true, Delete: true} }
	}
	if k.Stored == nil {
		k.Stored = func(context.Context, Instance, string) (bool, error) { return true, nil }
	}
	if k.Use == nil {
		k.Use = func(Instance, string) (Use, error) { return Use{}, nil }
	}
	if k.Purge == nil {
		k.Purge = func(context.Context, Instance, string) error { return nil }
	}
	return k
}

func launchedConversation(in Instance) []Visit {
	if in.ConversationID == "" {
		return nil
	}
	return []Visit{{ID: in.ConversationID, Began: true}}
}
