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
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/mux"
)

// Kind is the Codex CLI.
type Kind struct{}

const homeVariable = "CODEX_HOME"

// Traits implements agent.Kind.
func (Kind) Traits() agent.Traits {
	return agent.Traits{
		Name:          "codex",
		Executable:    "codex",
		Vendor:        "OpenAI",
		TestedVersion: "0.177.3",
		HomeVariables: []string{homeVariable, "CODEX_SQLITE_HOME"},
		NestingVariables: []string{
			"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", commandVariable,
		},
		AnswersByMessage: true,
		ExitLine:         "/quit",
		InterruptKeys:    []mux.Key{mux.Escape},
		ClearKeys:        []mux.Key{mux.CtrlC},
	}
}

// Launch implements agent.Kind.
func (k Kind) Launch(_ context.Context, launch agent.Launch) (agent.Command, error) {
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
	command := agent.Command{Argv: []string{launch.Executable(k.Traits())}}
	if launch.Resume {
		command.Argv, command.ConversationID = append(command.Argv, "resume", launch.ConversationID), launch.ConversationID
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
	command.Argv = append(append(command.Argv, permissionArgs(launch)...), launch.Settings.Args...)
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
