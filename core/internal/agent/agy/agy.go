// Package agy is Google's Antigravity CLI. It takes hooks only from settings files, so the signals come from
// a log of this process alone and from the conversation's transcript.
package agy

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
	"multi-agent-mux/core/internal/registry"
)

// Kind is agy.
type Kind struct{}

// Traits name no tested version: agy has no package that the tests could install.
func (Kind) Traits() agent.Traits {
	return agent.Traits{
		Name: "agy", Aliases: []string{"antigravity"}, Executable: "agy", Vendor: "Google",
		AnswersByMessage: true,
		EnterDelay:       1500 * time.Millisecond,
		ExitLine:         "/quit",
		InterruptKeys:    []mux.Key{mux.Escape},
		ClearKeys:        []mux.Key{mux.CtrlU},
	}
}

// Launch gives no ID: agy makes one at the first prompt.
func (k Kind) Launch(_ context.Context, launch agent.Launch) (agent.Command, error) {
	if err := cmp.Or(
		launch.RefuseFlags(agent.ChoosesConversation, "--conversation", "--continue", "-c"),
		launch.RefuseFlags(agent.HidesTurns, "--log-file", "--print", "--prompt", "-p"),
	); err != nil {
		return agent.Command{}, err
	}
	log := processLog(launch.Instance)
	if err := os.Remove(log); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return agent.Command{}, err
	}
	command := agent.Command{Argv: []string{launch.Executable(k.Traits()), "--log-file", log}, Warnings: warnings(launch)}
	if launch.Resume {
		command.ConversationID = launch.ConversationID
		command.Argv = append(command.Argv, "--conversation", launch.ConversationID)
	}
	for _, folder := range append(launch.WritableFolders(), launch.JobsDir) {
		command.Argv = append(command.Argv, "--add-dir", folder)
	}
	command.Argv = slices.Concat(command.Argv, mode(launch), launch.DefaultFlag(launch.Settings.Model, "--model"), launch.Settings.Args)
	return command, nil
}

const skipPermissions = "--dangerously-skip-permissions"

// mode leaves a read-only agent in agy's default, which asks before it writes. Plan mode lets the shell write.
func mode(launch agent.Launch) []string {
	switch level := launch.Settings.Permissions; {
	case level == registry.ReadOnly || launch.GivenFlag("--mode", skipPermissions) != "":
		return nil
	case level == registry.Full:
		return []string{skipPermissions}
	}
	return []string{"--mode", "accept-edits"}
}

func warnings(launch agent.Launch) (told []string) {
	commands := launch.Settings.Allow
	switch launch.Settings.Permissions {
	case registry.Full:
		commands = nil
	case registry.ReadOnly:
		told = append(told, "agy has no read-only mode: it writes whatever its own settings allow, and asks about the rest")
	default:
		commands = append([]string{text.ShellCommand(launch.Mam, "job")}, commands...)
	}
	if len(commands) > 0 {
		told = append(told, "agy takes allowed commands only from its own settings; to run unattended, allow there: "+strings.Join(commands, ", "))
	}
	if launch.Settings.Trust {
		told = append(told, "agy has no way to trust a folder in advance; answer its dialog once")
	}
	return told
}

func home(in agent.Instance) string {
	gemini := in.HomeFolder("", ".gemini")
	if moved := agent.FlagValue(in.Settings.Args, "--gemini_dir"); moved != "" {
		gemini = in.Abs(moved)
	}
	return filepath.Join(gemini, "antigravity-cli")
}
