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

const executable = "agy"

// Kind describes agy, which has no tested version because it has no package that the tests could install.
func Kind() agent.Kind {
	return agent.Kind{
		Name:             "agy",
		Executable:       executable,
		Vendor:           "Google",
		AnswersByMessage: true,
		TakesEffort:      true,
		EnterDelay:       1500 * time.Millisecond,
		ExitLine:         "/quit",
		InterruptKeys:    []mux.Key{mux.Escape},
		ClearKeys:        []mux.Key{mux.CtrlU},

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

// launchCommand gives no ID: agy makes one at the first prompt.
func launchCommand(_ context.Context, launch agent.Launch) (agent.Command, error) {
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
	command := agent.Command{
		Argv:     []string{launch.Executable(executable), "--log-file", log},
		Warnings: warnings(launch),
	}
	if launch.Resume {
		command.ConversationID = launch.ConversationID
		command.Argv = append(command.Argv, "--conversation", launch.ConversationID)
	}
	for _, folder := range append(launch.WritableFolders(), launch.JobsDir) {
		command.Argv = append(command.Argv, "--add-dir", folder)
	}
	command.Argv = slices.Concat(command.Argv, mode(launch),
		launch.DefaultFlag(launch.Settings.Model, "--model"),
		launch.DefaultFlag(launch.Settings.Effort, "--effort"),
		launch.Settings.Args)
	return command, nil
}

const skipPermissions = "--dangerously-skip-permissions"

// mode leaves a read-only agent in agy's default, which asks before it writes. Plan mode lets the shell write.
// No flag ends agy's dialogs safely: the one that skips them also approves the model's requests to leave its sandbox.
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
		told = append(told,
			"agy has no read-only mode: it writes whatever its own settings allow, and asks about the rest")
	default:
		commands = append([]string{text.ShellCommand(launch.Mam, "job")}, commands...)
	}
	if launch.Settings.Permissions != registry.Full {
		told = append(told, "MAM cannot confine agy: only agy's own settings keep it from credentials and the network")
	}
	if len(commands) > 0 {
		told = append(told, "agy takes allowed commands only from its own settings; to run unattended, allow there: "+
			strings.Join(commands, ", "))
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
