// Package claude is Claude Code. Hooks report its turns, and a status file per process its state.
package claude

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
)

const (
	executable   = "claude"
	homeVariable = "CLAUDE_CONFIG_DIR"
	// trustVariable is the one way past the trust dialog that leaves the user's ~/.claude.json alone.
	trustVariable = "CLAUDE_CODE_SANDBOXED"

	instructionsFlag = "--append-system-prompt-file"
)

// Kind describes Claude Code.
func Kind() agent.Kind {
	return agent.Kind{
		Name:          "claude",
		Aliases:       []string{"claude-code"},
		Executable:    executable,
		Vendor:        "Anthropic",
		TestedVersion: "2.1.358",
		HomeVariables: []string{homeVariable},
		NestingVariables: []string{
			"CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ID",
			"CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_PID",
			"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
			"CLAUDE_EFFORT", "AI_AGENT", trustVariable,
		},
		AnswersByMessage: true,
		RecordsLate:      true,
		KeepsToHosts:     true,
		TakesEffort:      true,
		FollowsMoves:     true,
		ExitLine:         "/exit",
		InterruptKeys:    []mux.Key{mux.Escape},
		// Ctrl-U would clear only the last row of a line that wraps.
		ClearKeys: []mux.Key{mux.CtrlC},

		CheckSandbox:       checkSandbox,
		SetsOwnPermissions: setsOwnPermissions,

		Launch:    launchCommand,
		Inspect:   inspect,
		Hook:      parseHook,
		AfterHook: sweepPlaceholders,
		Now:       cursorNow,
		Events:    readEvents,
		Watch:     watchedPaths,
		Tokens:    countTokens,
		Visited:   listVisits,
		Stored:    isStored,
		Use:       useOf,
		Purge:     purge,
	}.WithDefaults()
}

func launchCommand(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	if err := checkArgs(launch.Instance); err != nil {
		return agent.Command{}, err
	}
	granted, err := grant(ctx, launch)
	if err != nil {
		return agent.Command{}, err
	}
	args, err := writeSettings(launch, granted)
	if err != nil {
		return agent.Command{}, err
	}
	if err := writeSweepList(launch.StateDir, granted.placeholders); err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{
		ConversationID: cmp.Or(launch.ConversationID, uuid.NewString()), Warnings: granted.warnings, PromptFlag: "--",
	}
	open := "--session-id"
	if launch.Resume {
		open = "--resume"
	}
	command.Argv = []string{
		launch.Executable(executable), open, command.ConversationID, "--settings", settingsFile(launch.Instance),
	}
	if launch.MayInstructBy(instructionsFlag, "--append-system-prompt") {
		if err := launch.Instruct(); err != nil {
			return agent.Command{}, err
		}
		command.Argv = append(command.Argv, instructionsFlag, launch.InstructionsFile())
	}
	command.Argv = slices.Concat(command.Argv,
		launch.DefaultFlag(granted.mode, "--permission-mode"), launch.DefaultFlag(launch.Settings.Model, "--model"),
		launch.DefaultFlag(launch.Settings.Effort, "--effort"), args)
	if launch.Settings.Trust {
		command.Env = []string{trustVariable + "=1"}
	}
	return command, launch.MarkLaunch()
}

func checkArgs(in agent.Instance) error {
	return cmp.Or(
		in.RefuseFlags(agent.ChoosesConversation,
			"--session-id", "--resume", "-r", "--continue", "-c", "--fork-session"),
		in.RefuseFlags(agent.HidesTurns, "--print", "-p", "--bare", "--safe-mode", "--bg", "--background"),
		in.RefuseFlags(agent.ChoosesFolder, "--worktree", "-w"),
	)
}

func home(in agent.Instance) string { return in.HomeFolder(homeVariable, ".claude") }
