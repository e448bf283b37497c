// Package claude is Claude Code. Hooks report its turns, and a status file per process its state.
package claude

import (
	"cmp"
	"context"
	"os"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
)

// Kind is Claude Code.
type Kind struct{}

const (
	homeVariable = "CLAUDE_CONFIG_DIR"
	// trustVariable is the one way past the trust dialog that leaves the user's ~/.claude.json alone.
	trustVariable = "CLAUDE_CODE_SANDBOXED"
)

// Traits implements agent.Kind.
func (Kind) Traits() agent.Traits {
	return agent.Traits{
		Name:          "claude",
		Aliases:       []string{"claude-code"},
		Executable:    "claude",
		Vendor:        "Anthropic",
		TestedVersion: "2.1.358",
		HomeVariables: []string{homeVariable},
		NestingVariables: []string{
			"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ID",
			"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_PID", "CLAUDE_EFFORT",
			"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
			"AI_AGENT", trustVariable,
		},
		AnswersByMessage: true,
		RecordsLate:      true,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.Escape},
		// Ctrl-U would clear only the last row of a line that wraps.
		ClearKeys: []mux.Key{mux.CtrlC},
	}
}

// Launch implements agent.Kind.
func (k Kind) Launch(_ context.Context, launch agent.Launch) (agent.Command, error) {
	if err := checkArgs(launch.Instance); err != nil {
		return agent.Command{}, err
	}
	granted := grant(launch, os.Geteuid() == 0)
	args, err := writeSettings(launch, granted)
	if err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{ConversationID: cmp.Or(launch.ConversationID, agent.NewUUID()), Warnings: granted.warnings}
	open := "--session-id"
	if launch.Resume {
		open = "--resume"
	}
	command.Argv = []string{launch.Executable(k.Traits()), open, command.ConversationID, "--settings", settingsFile(launch.Instance)}
	command.Argv = slices.Concat(command.Argv,
		launch.DefaultFlag(granted.mode, "--permission-mode"), launch.DefaultFlag(launch.Settings.Model, "--model"), args)
	if launch.Settings.Trust {
		command.Env = []string{trustVariable + "=1"}
	}
	return command, launch.MarkLaunch()
}

func checkArgs(in agent.Instance) error {
	return cmp.Or(
		in.RefuseFlags(agent.ChoosesConversation, "--session-id", "--resume", "-r", "--continue", "-c", "--fork-session"),
		in.RefuseFlags(agent.HidesTurns, "--print", "-p", "--bare", "--safe-mode", "--bg", "--background"),
		in.RefuseFlags(agent.ChoosesFolder, "--worktree", "-w"),
	)
}

func home(in agent.Instance) string { return in.HomeFolder(homeVariable, ".claude") }
