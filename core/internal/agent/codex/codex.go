// Package codex is OpenAI's Codex CLI. The files that its process holds open name its conversations, and their
// rollouts report its turns. Its hooks are not used: they miss failed turns, and the flag that admits MAM's
// would admit every unreviewed hook of the repository too.
package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
)

const executable = "codex"

const homeVariable = "CODEX_HOME"

// Kind describes the Codex CLI.
func Kind() agent.Kind {
	return agent.Kind{
		Name:          "codex",
		Executable:    executable,
		Vendor:        "OpenAI",
		TestedVersion: "0.177.3",
		HomeVariables: []string{homeVariable, "CODEX_SQLITE_HOME"},
		NestingVariables: []string{
			"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX",
			"CODEX_SANDBOX_NETWORK_DISABLED", commandVariable,
		},
		AnswersByMessage: true,
		KeepsToHosts:     true,
		NeedsSandbox:     true,
		TakesEffort:      true,
		FollowsMoves:     true,
		ExitLine:         "/quit",
		InterruptKeys:    []mux.Key{mux.Escape},
		ClearKeys:        []mux.Key{mux.CtrlC},

		CheckSandbox:       checkSandbox,
		SetsOwnPermissions: setsOwnPermissions,

		Launch:  launchCommand,
		Inspect: inspect,
		Now:     cursorNow,
		Events:  readEvents,
		Watch:   watchedPaths,
		Tokens:  countTokens,
		Visited: listVisits,
		Stored:  isStored,
		Use:     useOf,
		Purge:   purge,
	}.WithDefaults()
}

func launchCommand(ctx context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation, "resume", "fork"),
		launch.RefuseFlags(agent.HidesTurns, "exec", "--remote", "--cloud"),
		launch.RefuseFlags(agent.ChoosesFolder, "--worktree", "-C", "--cd"),
	); err != nil {
		return agent.Command{}, err
	}
	if err := errors.Join(launch.MarkLaunch(), os.MkdirAll(signature(launch.Instance), 0o700)); err != nil {
		return agent.Command{}, err
	}
	command := agent.Command{Argv: []string{launch.Executable(executable)}, PromptFlag: "--"}
	if launch.Resume {
		command.Argv = append(command.Argv, "resume", launch.ConversationID)
		command.ConversationID = launch.ConversationID
		// After a move, codex would otherwise ask whether to go back to the folder where the conversation began.
		command.Argv = append(command.Argv, "-c", `tui.resume_cwd="current"`)
	}
	// The shared daemon would go on with a turn after its pane is closed, and run it in another pane's environment.
	if launch.GivenFlag("--no-daemon") == "" {
		command.Argv = append(command.Argv, "--no-daemon")
	}
	command.Argv = append(command.Argv, "-c", "check_for_update_on_startup=false")
	if launch.Settings.Trust {
		command.Argv = append(command.Argv, "-c", "projects={"+quote(launch.Pane.Cwd)+`={trust_level="trusted"}}`)
	}
	if launch.Settings.Model != "" { // as a setting, over which both the user's -m and their -c win
		command.Argv = append(command.Argv, "-c", "model="+quote(launch.Settings.Model))
	}
	if launch.Settings.Effort != "" {
		command.Argv = append(command.Argv, "-c", "model_reasoning_effort="+quote(launch.Settings.Effort))
	}
	permissions, err := permissionArgs(ctx, launch)
	if err != nil {
		return agent.Command{}, err
	}
	instructions, err := instructionArgs(launch)
	if err != nil {
		return agent.Command{}, err
	}
	command.Argv = slices.Concat(command.Argv, permissions, instructions, launch.Settings.Args)
	command.Argv = append(command.Argv, "-c", `tui.terminal_title=["activity","run-state","thread-id"]`)
	return command, nil
}

// signatureName is given to the CLI as the name of a writable folder, or of the read-only profile. The CLI notes
// both in a conversation's first turn, which proves who began it.
func signatureName(in agent.Instance) string { return "mam-" + in.Instance }

// signature is that folder. Its time says nothing: the sandbox makes and removes mount points in it.
func signature(in agent.Instance) string { return filepath.Join(in.StateDir, signatureName(in)) }

// quote makes a TOML string, whose escapes are JSON's.
func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

func home(in agent.Instance) string { return in.HomeFolder(homeVariable, ".codex") }
