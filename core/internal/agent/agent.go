// Package agent says what MAM must know of an agent CLI. Each CLI answers in a folder of its own.
package agent

import (
	"multi-agent-mux/core/internal/registry"
)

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
	// Instructions are for a CLI that takes standing instructions beside the user's own. See Instruct.
	Instructions string
	// Sandboxed is set if the level is not full and the kind's CheckSandbox passed. Without it, an agent below
	// the level full must be refused every command that is not listed.
	Sandboxed bool
}

// Command is how to start a CLI.
type Command struct {
	Argv []string
	// Env adds to Launch.Env, and wins over it.
	Env []string
	// PromptFlag, if it is set, may follow Argv with a first prompt, which the CLI then submits by itself.
	PromptFlag string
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
	// OnlyCommands marks an agent that counts as Working only because commands of an earlier turn still run.
	OnlyCommands bool
	// Supervised marks a Starting agent that exits by itself, and says why, if its CLI does not get ready.
	Supervised bool
}

// BetweenTurns reports whether the agent would start on a line that is typed now.
func (s Status) BetweenTurns() bool { return s.State == Idle || s.State == Working && s.OnlyCommands }

// Visit is a conversation that a process had open.
type Visit struct {
	ID string
	// Began is set only on proof that this process started the conversation. Nothing else is ever purged.
	Began bool
}

// Offers says whether a CLI can open a stored conversation again, and whether it can delete one.
type Offers struct{ Resume, Delete bool }

// Use says how to find the processes that have a conversation open.
type Use struct {
	// Paths are files and folders of this conversation alone: whoever has one open is a holder.
	Paths []string
	// PIDs are live processes that the CLI's own records tie to the conversation.
	PIDs []int
	// IsHolder judges a process that has the ID in its command line.
	IsHolder func(argv []string) bool
}
