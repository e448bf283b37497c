package present

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/app"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/base/version"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/workspace"
)

// Installed is the result of an install or an update in a repository. With inUse, the user needs no first steps.
func Installed(result install.Result, root workspace.Root, inUse bool) Output {
	out := installed(result, root.Dir)
	if !inUse {
		out.addLine("\n%s", firstSteps(root))
	}
	return out
}

// InstalledForUser is Installed for a user install.
func InstalledForUser(result install.Result, inUse bool) Output {
	out := installed(result, workspace.UserBinary())
	if !inUse {
		out.addLine("\n%s", firstStepsForUser())
	}
	return out
}

func installed(result install.Result, place string) Output {
	return filesChanged(result, installSummary(result, place))
}

func installSummary(result install.Result, place string) string {
	switch {
	case !result.Changed:
		return fmt.Sprintf("MAM %s is already installed in %s.", version.Number, place)
	case cmp.Or(result.Previous, version.Number) != version.Number:
		return fmt.Sprintf("Updated MAM from %s to %s in %s.", result.Previous, version.Number, place)
	}
	return fmt.Sprintf("Installed MAM %s in %s.", version.Number, place)
}

// firstStepsForUser names the lines for the shell's start-up file, which MAM never edits itself.
func firstStepsForUser() string {
	var steps []string
	shell := filepath.Base(os.Getenv("SHELL"))
	if line := workspace.UserPathLine(); line != "" {
		steps = append(steps, "To have mam found, add this line to your shell's start-up file:\n  "+line)
	}
	if shell == "zsh" {
		steps = append(steps, "For completion, add this line to ~/.zshrc, before compinit:\n  "+
			"fpath=("+text.ShellCommand(app.ZshFunctions())+" $fpath)")
	}
	return strings.Join(append(steps, "To start a team, run this in any git repository:\n  mam up"), "\n")
}

// firstSteps are lines to paste into the shell that ran the installer.
func firstSteps(root workspace.Root) string {
	lines := []string{"To start a team, run:", text.ShellCommand("cd", root.Dir), root.PathLine(), "mam up"}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n  ")
}

// Removed is the result of `mam remove`.
func Removed(result install.Result, root workspace.Root) Output {
	summary := fmt.Sprintf("Removed MAM from %s.", root.Dir)
	if workspace.HasUserBinary() {
		summary += fmt.Sprintf(" %s stays; `mam remove --user` removes it.", workspace.UserBinary())
	}
	out := filesChanged(result, summary)
	for _, folder := range result.Kept {
		out.addLine("Kept %s; --purge-state removes it.", folder)
	}
	return out
}

// RemovedForUser is the result of `mam remove --user`.
func RemovedForUser(result install.Result) Output {
	out := filesChanged(result, fmt.Sprintf("Removed %s and its completion files.", workspace.UserBinary()))
	for _, folder := range result.Kept {
		out.addLine("Kept %s; delete it when you no longer need it.", folder)
	}
	return out
}

// filesChanged is what an install and a removal both say.
func filesChanged(result install.Result, summary string) Output {
	out := Output{Text: summary, JSON: result}
	for _, warning := range result.Warnings {
		out.addNote("warning: %s", warning)
	}
	if result.Saved != "" {
		out.addLine("Copies of the skill files that you had edited are in %s.", result.Saved)
	}
	for _, path := range result.Yours {
		out.addLine("Kept %s, which is yours.", path)
	}
	return out
}
